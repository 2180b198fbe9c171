package api

import (
	"strconv"
	"strings"
	"time"

	"coordinate-agents/schemas"
)

// GCInput says how old a thing must be to be removed.
type GCInput struct {
	OlderThan Age  `json:"olderThan,omitzero" help:"Only what has been untouched this long, such as 12h or 30d; 0 for all (default 7d)."`
	DryRun    bool `json:"dryRun,omitzero" help:"Show the disk use and what would go. Removes nothing."`
	DropSaved bool `json:"dropSaved,omitzero" help:"Also delete for good what was left uncommitted in that finished work, saved or not."`
}

// Age is a time with its unit, as in "90m" or "7d".
type Age string

// Std reads the age.
func (a Age) Std() (time.Duration, error) {
	age, err := time.ParseDuration(string(a))
	if number, inDays := strings.CutSuffix(string(a), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, schemas.Errorf(schemas.CodeInvalidArgument, "an age is a time with its unit, such as 90m, 12h or 30d; not %.40q", string(a)).
			WithHint("give one such as --older-than 7d, or 0 for all that is finished")
	}
	return age, nil
}

// GCResult says what was removed, or in a dry run what would be.
type GCResult struct {
	DryRun      bool    `json:"dryRun"`
	OlderThan   Age     `json:"olderThan"`
	SessionLogs Removed `json:"sessionLogs"`
	CheckLogs   Removed `json:"checkLogs"`
	// Leftovers are the temporary files of killed processes.
	Leftovers Removed `json:"leftovers"`
	// Worktrees are those of finished work that is old enough, kept ones too.
	Worktrees []CollectedWorktree `json:"worktrees"`
	// Dropped is set if saved work was to be dropped.
	Dropped *DroppedWork `json:"dropped,omitzero"`
	// FreedBytes does not count what was saved from the worktrees.
	FreedBytes int64 `json:"freedBytes"`
	// Failures name the logs, leftovers and saved work that could not be removed.
	Failures []string `json:"failures,omitempty"`
	// Disk is the use afterwards.
	Disk DiskUse `json:"disk"`
}

// DroppedWork is saved work that was deleted.
type DroppedWork struct {
	Refs []string `json:"refs"`
	// Bytes include those of autosaves that later ones had replaced.
	Bytes int64 `json:"bytes"`
}

// Removed counts logs or files.
type Removed struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// CollectedWorktree is one worktree of finished work.
type CollectedWorktree struct {
	TaskID    schemas.TaskID    `json:"taskId"`
	SubtaskID schemas.SubtaskID `json:"subtaskId,omitzero"`
	Path      string            `json:"path"`
	Bytes     int64             `json:"bytes"`
	// SavedBytes is what saving its edits adds to the repository, and FreedBytes what the disk gains.
	SavedBytes int64 `json:"savedBytes"`
	FreedBytes int64 `json:"freedBytes"`
	// SavedRef holds what was uncommitted in it.
	SavedRef string `json:"savedRef,omitzero"`
	// Kept says why it stays.
	Kept *schemas.Error `json:"kept,omitzero"`
}

// DiskUse adds up the sizes of this program's files in one repository.
type DiskUse struct {
	JournalBytes    int64 `json:"journalBytes"`
	SafetyCopyBytes int64 `json:"safetyCopyBytes"`
	SnapshotBytes   int64 `json:"snapshotBytes"`
	SessionLogBytes int64 `json:"sessionLogBytes"`
	CheckLogBytes   int64 `json:"checkLogBytes"`
	WorktreeBytes   int64 `json:"worktreeBytes"`
	// SetAsideBytes are those of the damaged files that a repair kept.
	SetAsideBytes int64 `json:"setAsideBytes"`
	// SavedFileBytes are those of the saved work that is kept outside Git's objects.
	SavedFileBytes int64 `json:"savedFileBytes"`
	// ReserveBytes are kept so that a full disk can be cleaned up.
	ReserveBytes int64 `json:"reserveBytes"`
	OtherBytes   int64 `json:"otherBytes"`
	TotalBytes   int64 `json:"totalBytes"`
}

// DiskPart is one kind of file, as it is named to people.
type DiskPart struct {
	Name  string
	Bytes int64
}

// Parts lists what TotalBytes is made of.
func (d DiskUse) Parts() []DiskPart {
	return []DiskPart{
		{"journal", d.JournalBytes}, {"safety copy", d.SafetyCopyBytes}, {"snapshots", d.SnapshotBytes},
		{"session logs", d.SessionLogBytes}, {"check logs", d.CheckLogBytes}, {"worktrees", d.WorktreeBytes},
		{"set aside by repairs", d.SetAsideBytes}, {"saved outside Git", d.SavedFileBytes}, {"reserve", d.ReserveBytes}, {"other", d.OtherBytes},
	}
}
