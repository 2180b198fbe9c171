//go:build unix

package goals_test

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// resolved has the resolver's script resolve the subtasks' conflict, and returns the graph.
func resolved(r *apptest.Repo, mode schemas.BaseMode, script string, subtasks ...schemas.SubtaskSpec) api.Graph {
	r.T.Helper()
	r.Teach(resolver, script+"; exit")
	spec := apptest.Graph(goal, subtasks...)
	spec.BaseMode = mode
	r.StopsShort(schemas.StopIntegrationConflict, "run", "--input", r.File(spec))
	return apptest.Get[api.GraphResult](r, "graph", "resolve", goal, "--agent", "fake", "--session-wait-ms", "60000").Graph
}

func wantRefused(r *apptest.Repo, name, words, paths string) {
	r.T.Helper()
	apptest.Contains(r.T, "the refusal of "+name, r.Answer(name).Message, words)
	apptest.Same(r.T, "the paths of "+name, fmt.Sprint(r.Answer(name).Paths), paths)
}

func inBothModes(t *testing.T, test func(*apptest.Repo, schemas.BaseMode)) {
	t.Helper()
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			test(apptest.New(t), mode)
		})
	}
}

func TestAResolversMarkersAreRefusedAtAnySize(t *testing.T) {
	t.Parallel()
	for _, attributes := range []string{"conflict-marker-size=32", "conflict-marker-size=3", "-diff"} {
		t.Run(attributes, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.Commit(".gitattributes", "shared "+attributes+"\n")
			graph := resolved(r, schemas.BaseDependencies, "ask whole done --commit-all --allow-markers; "+
				"sed 1d shared > $SCRATCH/rest; cp $SCRATCH/rest shared; ask part done --commit-all; "+
				`git commit -qam Merge; ask committed done; printf 'Both\n===\n> a and b\n' > shared; report`, clashes("a"), clashes("b"))
			for _, name := range []string{"whole", "part", "committed"} {
				wantRefused(r, name, "conflict markers", "[shared]")
			}
			apptest.Same(t, "the work", integrated(r, graph, "shared"), "Both\n===\n> a and b")
		})
	}
}

func TestMarkersThatASubtaskBroughtDoNotStopAResolution(t *testing.T) {
	inBothModes(t, func(r *apptest.Repo, mode schemas.BaseMode) {
		graph := resolved(r, mode, "echo both > shared; report", clashes("a"),
			apptest.Sub("b", `echo b > shared; printf '<<<<<<< HEAD\n=======\n>>>>>>> b\n' > fixture; report --allow-markers`))
		apptest.Same(r.T, "the work", integrated(r, graph, "shared", "fixture"), "both\n<<<<<<< HEAD\n=======\n>>>>>>> b")
	})
}

func TestAResolversChangesOutsideTheConflictAreRefused(t *testing.T) {
	inBothModes(t, func(r *apptest.Repo, mode schemas.BaseMode) {
		// It takes the tree from the hint, and reads Git as a sandbox allows.
		const putsBack = `tree=$(sed 's/.*--filters \([0-9a-f]*\):FILE.*/\1/' $SCRATCH/answer-committed); rm new; ` +
			"for file in README.md a.txt b.txt; do git cat-file --filters $tree:$file > $file; done"
		graph := resolved(r, mode, "echo both > shared; rm a.txt b.txt; echo edit > README.md; touch new; ask staged done --commit-all; "+
			"git commit -qm Merge; ask committed done; "+putsBack+"; report", clashes("a"), clashes("b"))
		for _, name := range []string{"staged", "committed"} {
			wantRefused(r, name, "in no conflict", "[README.md a.txt b.txt new]")
		}
		apptest.Same(r.T, "the work", integrated(r, graph, "shared", "README.md", "a.txt", "b.txt"), "both\nhello\na\nb")
	})
}

func TestAResolverMayPutAFileWhereItMetAFolder(t *testing.T) {
	inBothModes(t, func(r *apptest.Repo, mode schemas.BaseMode) {
		graph := resolved(r, mode, "cat notes~* notes/b > $SCRATCH/both; rm -r notes*; cp $SCRATCH/both notes; report",
			apptest.Sub("a", "echo a > notes; report"), apptest.Sub("b", "mkdir notes; echo b > notes/b; report"))
		apptest.Same(r.T, "the work", integrated(r, graph, "notes"), "a\nb")
	})
}
