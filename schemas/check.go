package schemas

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Check is a command of the project's that the runtime runs on a commit.
type Check struct {
	Name string `json:"name"`
	// Command is an executable and its arguments. No shell reads it.
	Command   []string  `json:"command"`
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
	// Dir is the folder that it runs in, from the top of the repository, with forward slashes.
	Dir string `json:"dir,omitzero"`
	// Allow lists paths that it may read and write despite its confinement, and the
	// ports of servers that it may use though they run from another copy of the project.
	Allow []string `json:"allow,omitempty"`
}

// Line is the check as a person would type it at the top of the repository.
func (c Check) Line() string {
	if c.Dir == "" {
		return ShellLine(c.Command...)
	}
	return "cd " + ShellLine(c.Dir) + " && " + ShellLine(c.Command...)
}

// AllowedPort reads an entry of Allow that is a port.
func AllowedPort(entry string) (port int, isPort bool) {
	number, err := strconv.ParseUint(entry, 10, 16)
	return int(number), err == nil
}

// Confinement is the mechanism that kept a command away from the user's files.
type Confinement string

// The confinements. LandlockFiles is Landlock on a kernel where it does not guard Unix sockets.
const (
	Landlock      Confinement = "landlock"
	LandlockFiles Confinement = "landlock-files"
	Bubblewrap    Confinement = "bubblewrap"
	Seatbelt      Confinement = "seatbelt"
	Unconfined    Confinement = "none"
)

// Values lists the confinements.
func (Confinement) Values() []Confinement {
	return []Confinement{Landlock, LandlockFiles, Bubblewrap, Seatbelt, Unconfined}
}

// These names stand among check results for the set-up command, and for the run of all
// checks with the base's tests. No check can have them.
const (
	SetupName     = "(set-up)"
	BaseTestsName = "(base tests)"
)

// BaseID stands in for a subtask ID in the events about the checks of a graph's base commit.
const BaseID SubtaskID = "__base__"

// CheckState is how far the checks of one commit have got.
type CheckState string

// The check states. Only PASSED lets work go on.
const (
	ChecksPending   CheckState = "PENDING"
	ChecksRunning   CheckState = "RUNNING"
	ChecksPassed    CheckState = "PASSED"
	ChecksFailed    CheckState = "FAILED"
	ChecksCancelled CheckState = "CANCELLED"
)

// Values lists the check states.
func (CheckState) Values() []CheckState {
	return []CheckState{ChecksPending, ChecksRunning, ChecksPassed, ChecksFailed, ChecksCancelled}
}

// CheckRun is what the runtime itself saw of the checks on exactly one commit.
type CheckRun struct {
	State  CheckState `json:"state"`
	Commit Commit     `json:"commit"`
	// Names are the checks that apply, and Results those that have ended.
	Names   []string      `json:"names"`
	Results []CheckResult `json:"results"`
	// Sequence is that of the event that called for the run, and tells it from any other.
	Sequence   uint64 `json:"sequence"`
	StartedAt  Time   `json:"startedAt,omitzero"`
	FinishedAt Time   `json:"finishedAt,omitzero"`
	// Suspects are the subtasks whose files the output of a failed integration names.
	Suspects []SubtaskID `json:"suspects,omitempty"`
}

// Open reports whether the run has yet to end.
func (r *CheckRun) Open() bool {
	return r != nil && (r.State == ChecksPending || r.State == ChecksRunning)
}

// Failures lists the results that did not pass, and are not excused. r may be nil.
func (r *CheckRun) Failures() (failed []CheckResult) {
	for _, result := range cmp.Or(r, &CheckRun{}).Results {
		if !result.Passed && !result.Excused {
			failed = append(failed, result)
		}
	}
	return failed
}

// Result finds that of one check. r may be nil.
func (r *CheckRun) Result(name string) (CheckResult, bool) {
	for _, result := range cmp.Or(r, &CheckRun{}).Results {
		if result.Name == name {
			return result, true
		}
	}
	return CheckResult{}, false
}

// TestChange is nil unless the commit no longer passes with the base's tests. r may be nil.
func (r *CheckRun) TestChange() *TestChange {
	result, _ := r.Result(BaseTestsName)
	return result.TestChange
}

// TestChange is a change of the tests, or of what drives them, without which the work does not pass.
type TestChange struct {
	// ID digests the files as they were and as they are.
	ID    string   `json:"id"`
	Paths []string `json:"paths"`
	// Reasons are those with which the change was declared. With none it is undeclared, and fails the work.
	Reasons []string `json:"reasons"`
}

// Confinements lists the confinements that the checks ran under, each once.
func (r *CheckRun) Confinements() (levels []Confinement) {
	for _, result := range r.Results {
		if result.Confinement != "" && !slices.Contains(levels, result.Confinement) {
			levels = append(levels, result.Confinement)
		}
	}
	return levels
}

// CheckResult is how one check, or the set-up command, ended.
type CheckResult struct {
	Name string `json:"name"`
	// Command is redacted.
	Command    []string `json:"command"`
	Passed     bool     `json:"passed"`
	ExitCode   *int     `json:"exitCode"`
	Signal     *int     `json:"signal,omitzero"`
	TimedOut   bool     `json:"timedOut,omitzero"`
	DurationMs int64    `json:"durationMs"`
	// Output is redacted, and bounded. LogPath holds more of it.
	Output    string `json:"output"`
	Truncated bool   `json:"truncated,omitzero"`
	LogPath   string `json:"logPath,omitzero"`
	// Confinement is absent where it was not recorded.
	Confinement Confinement `json:"confinement,omitzero"`
	// Obstacle is a cause outside the work that kept the command from giving a result. Passed is then false.
	Obstacle string `json:"obstacle,omitzero"`
	// Flaky is true if it failed, and then passed twice in a row. Output and LogPath are those of the failure.
	Flaky bool `json:"flaky,omitzero"`
	// Excused is true if it has only failures that the base has too, and the work may go on with those. Passed is then false.
	Excused bool `json:"excused,omitzero"`
	// Symptoms digest each failure that the output names, for comparing with the base's.
	Symptoms Symptoms `json:"symptoms,omitzero"`
	// TestChange can be set only for BaseTestsName. Command and Output are then those of the check that failed.
	TestChange *TestChange `json:"testChange,omitzero"`
}

// Qualified reports whether a result lets work through, though it is no plain pass.
func (r CheckResult) Qualified() bool { return r.Excused || r.Flaky || r.Passed && r.TestChange != nil }

// Ending words how the command ended, to follow its name.
func (r CheckResult) Ending() string {
	switch {
	case r.TestChange != nil && r.Passed:
		return "no longer hold, as declared"
	case r.TestChange != nil:
		return "no longer hold, and no change is declared"
	case r.Flaky:
		return "is flaky: it failed, then passed twice"
	case r.Passed:
		return "passed"
	case r.Excused:
		return "fails as on the base, which is excused"
	case r.Obstacle != "":
		return r.Obstacle
	case r.TimedOut:
		return "was stopped at its time limit"
	case r.Signal != nil:
		return fmt.Sprintf("was killed by signal %d", *r.Signal)
	case r.ExitCode != nil:
		return fmt.Sprintf("exited with code %d", *r.ExitCode)
	default:
		return "could not be started"
	}
}
