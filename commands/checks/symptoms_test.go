package checks

import "testing"

func TestSymptomsTellNewFailuresFromThoseOfTheBase(t *testing.T) {
	const goTest = "--- FAIL: TestOld (0.01s)\n    old_test.go:12: got 1\nFAIL\nFAIL\texample.com/a\t0.105s\nok  \texample.com/b\t0.2s\n"
	const pytest = "F.\nFAILED tests/test_a.py::test_old - assert 1 == 2\n1 failed, 1 passed in 0.02s\n"
	for _, c := range []struct {
		name, base, work string
		within           bool
	}{
		{"times and lines move", goTest, "--- FAIL: TestOld (1.30s)\n    old_test.go:40: got 1\nFAIL\nFAIL\texample.com/a\t2.0s\n", true},
		{"a package is added", goTest, goTest + "ok  \texample.com/errors\t0.1s\n", true},
		{"another test fails", goTest, goTest + "--- FAIL: TestNew (0.00s)\n", false},
		{"a numbered case fails too", "--- FAIL: TestOld/1 (0.0s)\n", "--- FAIL: TestOld/1 (0.0s)\n--- FAIL: TestOld/2 (0.0s)\n", false},
		{"the tests crash", goTest, "cannot open config\nFAIL\texample.com/a\t0.009s\nFAIL\n", false},
		{"another parameter fails", "FAILED t.py::test_ok[1] - no\n", "FAILED t.py::test_ok[2] - no\n", false},
		{"a value is random", "E AssertionError: 'b1'\nFAILED t.py::test_ok - 'b1'\n", "E AssertionError: 'zz'\nFAILED t.py::test_ok - 'zz'\n", true},
		{"passing tests speak of errors", pytest, "tests/test_errors.py ..\n  a.py:3: DeprecationWarning: old\n" + pytest, true},
		{"a passing test has a number", "not ok 1 - old\n# fail 1\n", "# Subtest: gives 404 error\nok 1 - gives 404 error\nnot ok 2 - old\n# fail 1\n", true},
		{"a linter finds more beside the tests", goTest, goTest + "a.go:3:1: unused x\n", false},
		{"a file is moved", "a.go:1:2: unused x\n", "b.go:1:2: unused x\n", true},
		{"the build breaks", goTest, "a.go:3:1: undefined: x\nFAIL\texample.com/a [build failed]\n", false},
		{"one of two is fixed", "a.go:1:2: unused x\nb.go:1:2: unused y\n", "b.go:9:2: unused y\n", true},
		{"one is swapped for another", "a.go:1:2: unused x\n", "a.go:1:2: unused z\n", false},
		{"the worktree differs", "/base/a.go:1: bad\n", "/work/a.go:1: bad\n", true},
		{"more tests pass", pytest, "F..\nFAILED tests/test_a.py::test_old - assert 1 == 2\n1 failed, 2 passed in 0.5s\n", true},
		{"only a count grows", "3 problems\n", "4 problems\n", false},
		{"a formatter names another file", "a.go\n", "a.go\nb.go\n", false},
		{"words of no known form", "the moon is wrong\n", "the sun is wrong\n", false},
	} {
		base := Site{Worktree: "/base", Temporary: "/scratch"}.Symptoms(c.base, "exited with 1")
		work := Site{Worktree: "/work", Temporary: "/scratch"}.Symptoms(c.work, "exited with 1")
		if got := work.Within(base); got != c.within {
			t.Errorf("%s: within is %v", c.name, got)
		}
	}
	site := Site{Worktree: "/work", Temporary: "/scratch"}
	if site.Symptoms(goTest, "timed out").Within(site.Symptoms(goTest, "exited with 1")) {
		t.Error("a hang passes for the base's failure")
	}
}
