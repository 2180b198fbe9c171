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
