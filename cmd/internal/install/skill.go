package install

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas/api"
	"coordinate-agents/skills"
)

const kindSkill = "skill"

func isNodeSkill(dir string) bool { return platform.Exists(within(dir, "scripts/agent-bus.mjs")) }

// surveySkills covers this version's skills, and those that only an earlier one had.
func surveySkills(a assistant, r *receipt) (items []item) {
	texts := skills.All()
	for name := range r.Skills {
		if _, kept := texts[name]; !kept && filepath.IsLocal(name) && name == filepath.Base(name) && name != "." {
			texts[name] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		items = append(items, skill{r, name, filepath.Join(a.skillsDir(), name), texts[name]}.item())
	}
	if old := within(a.nodeSkills, programName); isNodeSkill(old) {
		items = append(items, skill{receipt: r, dir: old}.item())
	}
	return items
}

// skill is a folder, and the text that it should have, if any.
type skill struct {
	receipt         *receipt
	name, dir, text string
}

func (s skill) item() item {
	return item{
		InstallItem: api.InstallItem{Kind: kindSkill, Name: filepath.Base(s.dir), Path: s.dir},
		state:       s.state(), wanted: s.text != "", prepare: s.prepare, note: s.note,
	}
}

func (s skill) note() { s.receipt.Skills[s.name] = digest(s.text) }

// isLitter is true of what a file manager, or an interrupted write of ours, leaves in a folder.
func isLitter(file fs.DirEntry) bool {
	return file.Name() == ".DS_Store" || strings.TrimRight(file.Name(), "0123456789") == "."+skills.File+"."
}

func (s skill) state() state {
	info, err := os.Lstat(s.dir)
	if err != nil {
		return missing
	}
	files, err := os.ReadDir(s.dir)
	files = slices.DeleteFunc(files, isLitter)
	text, _ := readFile(filepath.Join(s.dir, skills.File))
	plain := info.IsDir() && len(files) == 1 && files[0].Type().IsRegular()
	written, known := s.receipt.Skills[s.name]
	switch same := text != "" && text == s.text; {
	case info.IsDir() && err == nil && len(files) == 0:
		return missing
	case same && plain:
		return current
	case same:
		return adapted
	case plain && digest(text) == written:
		return stale
	case isNodeSkill(s.dir):
		return fromNode
	case known:
		return edited
	default:
		return foreign
	}
}

func (s skill) prepare(place bool) (change, error) {
	return func(backUp bool) (backup string, err error) {
		if backUp {
			backup, err = s.receipt.backupPath(filepath.Base(s.dir))
			if err == nil {
				err = move(s.dir, backup)
			}
			if err != nil {
				return "", err
			}
		}
		if !place {
			delete(s.receipt.Skills, s.name)
			return backup, os.RemoveAll(s.dir)
		}
		err = s.receipt.makeDir(s.dir)
		if err == nil {
			err = writeFile(filepath.Join(s.dir, skills.File), s.text, 0o644)
		}
		if err == nil {
			s.note()
		}
		return backup, err
	}, checkWritable(filepath.Join(filepath.Dir(s.dir), skills.File))
}
