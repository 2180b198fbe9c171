// Package install places our skills and MCP entry in the folders of assistants,
// takes them out again, and checks them. It starts no process.
//
// Every refusal comes before the first change. Each file is then replaced in one
// step, and a run that is cut short is finished by repeating it.
package install

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Verb is a command of this package.
type Verb string

// The verbs. Update is Install that by default picks only assistants that have an installation.
const (
	Install   Verb = "install"
	Update    Verb = "update"
	Uninstall Verb = "uninstall"
)

// lockPatience bounds the wait for another installer.
const lockPatience = time.Minute

// Run carries out verb. dir is where relative paths start. The result says what
// was done, also when there is an error.
func Run(ctx context.Context, verb Verb, in api.InstallInput, env []string, dir string) (api.InstallResult, error) {
	s := surroundings{env, dir}
	result := api.InstallResult{Version: wire.Version}
	unlock, err := lock(ctx, s.userHome())
	if err != nil {
		return result, err
	}
	defer unlock()
	chosen, err := s.choose(in.Assistants, func(a assistant) bool {
		return a.installed() || verb == Install && a.expected && !a.hasPlugin()
	})
	if err != nil {
		return result, err
	}
	if verb == Uninstall {
		slices.Reverse(chosen) // The assistant that made a shared folder goes last, and finds it empty.
	}
	j := job{verb: verb, force: in.Force, program: s.program()}
	if err := j.check(chosen); err != nil {
		return result, failure(err)
	}
	for _, a := range chosen {
		items, err := j.apply(a)
		result.Assistants = append(result.Assistants, api.AssistantChanges{ID: a.id, Name: a.name, Home: a.home, Items: items})
		if err != nil {
			return result, failure(err)
		}
	}
	return result, nil
}

// lock makes installers take turns. Where the home folder cannot be locked, it goes on unlocked.
func lock(ctx context.Context, home string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	held := homeLock(home)
	if locked, _ := held.TryLockContext(ctx, 20*time.Millisecond); !locked && ctx.Err() != nil {
		return nil, schemas.Errorf(schemas.CodeInstallFailed, "another installation holds %s", home).WithHint("run this again once it has ended")
	}
	return func() { _ = held.Close() }, nil
}

// program is this program's path. The one on PATH is preferred, as a link there outlives an upgrade.
func (s surroundings) program() string {
	self, _ := wire.Executable()
	if onPath, err := s.locate(programName); err == nil && platform.SameFile(onPath, self) {
		return onPath
	}
	return self
}

type job struct {
	verb    Verb
	force   bool
	program string
}

// step is an item with its Action decided. change is nil if there is nothing to do.
type step struct {
	item
	conflict bool
	change   change
}

func (j job) plan(a assistant, r *receipt) (steps []step, err error) {
	items, err := survey(a, r, j.program)
	if err != nil {
		return nil, err
	}
	for _, found := range items {
		s := step{item: found}
		s.Reason = found.reason()
		s.Action, s.conflict = found.action(j.verb, j.force)
		if s.Action != api.InstallUnchanged && s.Action != api.InstallKept {
			if s.change, err = found.prepare(s.Action != api.InstallRemoved); err != nil {
				return nil, err
			}
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// check finds every reason to refuse, in all the assistants.
func (j job) check(chosen []assistant) error {
	var reasons, paths []string
	for _, a := range chosen {
		steps, err := j.plan(a, readReceipt(a.home))
		if err != nil {
			return err
		}
		for _, s := range steps {
			if s.conflict {
				reasons, paths = append(reasons, s.Reason), append(paths, s.Path)
			}
		}
	}
	if reasons == nil {
		return nil
	}
	err := schemas.Errorf(schemas.CodeInstallConflict, "nothing was changed, because:\n%s", strings.Join(reasons, "\n")).
		WithHint("move that away, or add --force to replace it and keep a backup")
	err.Paths = paths
	return err
}

// apply plans afresh, as assistants may share a folder.
func (j job) apply(a assistant) (done []api.InstallItem, err error) {
	r := readReceipt(a.home)
	steps, err := j.plan(a, r)
	if err != nil {
		return nil, err
	}
	for _, s := range steps {
		if s.change != nil {
			s.Backup, err = s.change(s.Reason != "")
			if s.Backup != "" {
				s.Reason = cmp.Or(s.Reason, s.label()+" had a comment in it")
			}
		} else if s.state == current {
			s.note()
		}
		if j.verb != Uninstall {
			err = errors.Join(err, r.save())
		}
		if err != nil {
			return done, err
		}
		done = append(done, s.InstallItem)
	}
	if j.verb == Uninstall {
		err = r.discard()
	}
	return done, err
}

// state is how what is there compares with what we wrote, and would write.
type state int

const (
	missing state = iota
	current
	// stale is ours and untouched, but not what this program would write.
	stale
	// adapted is the user's own, and does the job of ours.
	adapted
	edited
	foreign
	// fromNode is the Node program's skill. Nothing tells whether it was edited.
	fromNode
)

// item is a skill or the MCP entry, as it was found.
type item struct {
	api.InstallItem
	state state
	// wanted is false for a skill that should not be there any longer.
	wanted bool
	// prepare checks that the item can be placed or removed, and changes nothing.
	prepare func(place bool) (change, error)
	// note records in the receipt an item that is current.
	note func()
}

// change carries out what was prepared, and returns the backup if it made one.
type change func(backUp bool) (backup string, err error)

func (i item) label() string {
	if i.Kind == kindEntry {
		return "the entry " + i.Name + " in " + i.Path
	}
	return i.Path
}

// reason says why an item is not simply ours, or nothing if it is.
func (i item) reason() string {
	switch i.state {
	case adapted, edited:
		return i.label() + " has changes of yours"
	case foreign:
		return i.label() + " was not installed by this program"
	case fromNode:
		return i.label() + " came from the Node program"
	default:
		return ""
	}
}

// action decides what becomes of an item. conflict is true if that stops an installation.
func (i item) action(verb Verb, force bool) (action api.InstallAction, conflict bool) {
	place := i.wanted && verb != Uninstall
	ours := i.state == current || i.state == stale || (i.state == fromNode && verb != Uninstall)
	switch {
	case i.state == missing && place:
		return api.InstallAdded, false
	case i.state == missing, i.state == current && place:
		return api.InstallUnchanged, false
	case !ours && !force:
		return api.InstallKept, place && i.state != adapted
	case place:
		return api.InstallUpdated, false
	default:
		return api.InstallRemoved, false
	}
}

// survey finds the state of everything that we place in an assistant.
func survey(a assistant, r *receipt, program string) ([]item, error) {
	entry, err := surveyEntry(a, r, program)
	return append(surveySkills(a, r), entry), err
}
