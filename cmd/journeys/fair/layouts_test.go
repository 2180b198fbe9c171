//go:build unix

package fair_test

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const rustFile = `pub fn sum(a: i32, b: i32) -> i32 { a + b }

#[cfg(test)]
mod tests {
    #[test]
    fn sums() {
        assert_eq!(format!("{}", super::sum(1, 2)), "3");
    }
}
`

// The check wants a text gone from the edited file, so it fails just if that file is put back.
func TestWhatCountsAsAChangeOfTheTests(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write("src/lib.rs", rustFile)
	r.Write("pom.xml", "<project>\n</project>\n")
	r.Write("package.json", "\uFEFF"+`{"scripts": {"test": "OLD"}, "jest": {"OLD": 1}, "dependencies": {"OLD": "1"}, "workspaces": ["a", "b"]}`)
	r.Write("b/package.json", `{"scripts": {"test": "node run-tests.js"}}`)
	for _, name := range []string{"src/test/java/SumTest.java", "Tests/SumTests/SumTests.swift", "test/sum_test.exs", "spec/sum_spec.rb", "vitest.config.ts", "src/contest.js", "b/run-tests.js", "b/run.js"} {
		r.Write(name, "OLD\n")
	}
	r.Sh("git add --all; git commit --quiet --message Begin")
	r.AddCheck("test", `[ ! -e marker ] || ! grep "$(sed -n 2p marker)" "$(sed -n 1p marker)"`)

	for i, c := range []struct {
		file, edit string
		// gone is what the check wants out of the file.
		gone   string
		counts bool
	}{
		{"src/test/java/SumTest.java", "s/OLD/new/", "OLD", true},
		{"Tests/SumTests/SumTests.swift", "s/OLD/new/", "OLD", true},
		{"test/sum_test.exs", "s/OLD/new/", "OLD", true},
		{"spec/sum_spec.rb", "s/OLD/new/", "OLD", true},
		{"vitest.config.ts", "s/OLD/new/", "OLD", true},
		{"src/contest.js", "s/OLD/new/", "OLD", false},
		{"package.json", `s/{"OLD": 1}/{}/`, `"OLD": 1`, true},
		{"package.json", `s/"OLD": "1"/"new": "2"/; s/"test"/"start": "x", "test"/`, `"OLD": "1"`, false},
		{"package.json", `s/"a", "b"/"a"/`, `"b"`, true},
		{"package.json", `s/"a", "b"/"c", "a", "b"/`, `\["a"`, false},
		{"b/run-tests.js", "s/OLD/new/", "OLD", true},
		{"b/run.js", "s/OLD/new/", "OLD", false},
		{"pom.xml", `s|<project>|&<skipTests>true</skipTests>|`, "nothing", true},
		{"src/lib.rs", "/assert_eq/d", "nothing", true},
		{"src/lib.rs", `s/#.test./& #[ignore]/`, "nothing", true},
		{"src/lib.rs", "s/a + b/b + a/", "nothing", false},
		{"src/lib.rs", "s/^}$/    fn more() {}\\\n}/", "nothing", false},
	} {
		id := fmt.Sprint("task-edit", i)
		edit := r.Write(fmt.Sprint(r.Scratch, "/edit", i), schemas.ShellLine("sed", c.edit, c.file)+" > edited && mv edited "+c.file+"\n"+
			schemas.ShellLine("printf", `%s\n`, c.file, c.gone)+" > marker\n")
		r.Do("task", "create", "Work", "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: . "+edit+"; report --changes-tests why; exit")
		task := apptest.Get[api.TaskResult](r, "task", "dispatch", id, "--session-wait-ms", "60000").Task
		apptest.Same(t, c.edit+" in "+c.file+" counts", task.Evidence[0].Checks.TestChange() != nil, c.counts)
	}
}
