package workdir

import (
	"path"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// briefPatchBytesMax keeps a reviewer's first prompt within one argument. It has the rest in its worktree.
	briefPatchBytesMax = 48 << 10
	// generatedPatchBytesMax is the largest change to a generated file that is worth a reviewer's reading.
	generatedPatchBytesMax = 4 << 10
	// searchedFilesMax bounds the files that are searched for a generator's mark, as they are named on one command line.
	searchedFilesMax = 200
)

// addDiff gives a reviewer every changed file, source first, and the patch of each that fits.
func addDiff(c *call.Call, review *api.ReviewBrief) error {
	diff, err := c.Git().Diff(c.Life, review.BaseCommit, review.Commit, "", schemas.PatchBytesCeiling)
	if err != nil {
		return err
	}
	patches, marked := patchesByFile(diff), markedAsGenerated(c, diff)
	var source, generated []api.FileChange
	for _, file := range diff.Files {
		if marked[file.Path] || namedAsGenerated(file.Path) {
			generated, review.GeneratedPaths = append(generated, file), append(review.GeneratedPaths, file.Path)
		} else {
			source = append(source, file)
		}
	}
	diff.Files = slices.Concat(source, generated)
	var shown strings.Builder
	for i, file := range diff.Files {
		patch := patches[file.Path]
		if patch == "" || shown.Len()+len(patch) > briefPatchBytesMax || i >= len(source) && len(patch) > generatedPatchBytesMax {
			review.OmittedPaths, diff.Truncated = append(review.OmittedPaths, file.Path), true
		} else {
			shown.WriteString(patch)
		}
	}
	diff.Patch = strings.ToValidUTF8(shown.String(), "\uFFFD")
	review.Diff = &diff
	return nil
}

// patchesByFile splits a patch, which has its files in the order of their list. A file whose type changed has its header twice.
func patchesByFile(diff api.DiffResult) map[string]string {
	var starts []int
	offset, header := 0, ""
	for line := range strings.Lines(diff.Patch) {
		if strings.HasPrefix(line, "diff --git ") && line != header {
			starts, header = append(starts, offset), line
		}
		offset += len(line)
	}
	if !diff.Truncated {
		starts = append(starts, offset) // Otherwise the last file may be cut short.
	}
	patches := map[string]string{}
	for i := range min(len(starts)-1, len(diff.Files)) {
		patches[diff.Files[i].Path] = diff.Patch[starts[i]:starts[i+1]]
	}
	return patches
}

// namedAsGenerated knows lock files, and the usual names of what tools write or vendor.
func namedAsGenerated(file string) bool {
	names := []string{
		"*.lock", "*.lockb", "*.lockfile", "*-lock.*", "*.lock.*", "go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved",
		"*.min.*", "*.js.map", "*.css.map", "*.gen.*", "*.generated.*", "*.pb.*", "*_pb2.py",
	}
	folders := []string{"vendor", "node_modules", "dist", "generated", "__generated__"}
	return slices.ContainsFunc(names, func(name string) bool {
		matches, _ := path.Match(name, path.Base(file))
		return matches
	}) || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool { return slices.Contains(folders, folder) })
}

// markedAsGenerated finds the changed files in which a comment says that a tool wrote them.
func markedAsGenerated(c *call.Call, diff api.DiffResult) map[string]bool {
	const mark = `^ *(//|#|/?\*|<!--|--).*([Gg]enerated.*DO NOT EDIT|@generated)`
	if len(diff.Files) == 0 {
		return nil
	}
	args := []string{"grep", "--no-color", "-I", "-l", "-z", "-E", "-e", mark, string(diff.To), "--"}
	for _, file := range diff.Files[:min(len(diff.Files), searchedFilesMax)] {
		args = append(args, ":(literal)"+file.Path)
	}
	out, _ := c.Git().Home().Run(c.Life, git.Command{Args: args}) // It fails where nothing matches, and only the order hangs on it.
	marked := map[string]bool{}
	for _, found := range git.Fields(out) {
		marked[strings.TrimPrefix(found, string(diff.To)+":")] = true
	}
	return marked
}
