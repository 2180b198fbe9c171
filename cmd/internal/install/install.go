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
