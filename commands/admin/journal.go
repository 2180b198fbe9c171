package admin

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// JournalReplay folds the journal afresh, and compares the result with the live state.
func JournalReplay(c *call.Call, in api.JournalReplayInput) (out api.JournalReplayResult, err error) {
	liveHash, live, err := c.Store.Hash()
	if err != nil {
		return out, err
	}
	out.Sequence, out.LiveSequence = *cmp.Or(in.To, &live), live
	out.StateHash, err = c.Store.Replay(c.Ctx, out.Sequence)
	out.MatchesLive = out.StateHash == liveHash
	return out, err
}

// JournalTail gives the latest events, or those after a sequence. With follow
// it waits until there is one; a door then asks again from the result's sequence.
func JournalTail(c *call.Call, in api.JournalTailInput) (out api.JournalTailResult, err error) {
	if in.Follow && in.At != nil {
		return out, call.Invalid("--follow waits for new events, so it takes no --at")
	}
	in.Type = strings.ToUpper(in.Type)
	limit, err := call.PageLimit(in.Limit)
	err = cmp.Or(err, checkEventType(in.Type))
	if err == nil && in.At != nil {
		err = c.Store.CheckSequence(*in.At)
	}
	for err == nil {
		out, err = readTail(c, in, limit)
		if err != nil || out.Events != nil || !in.Follow || in.After == nil {
			break
		}
		in.After = new(out.Sequence)
		err = c.Store.Await(c.Ctx, store.Anything, func(s *projections.State) bool { return s.Sequence > out.Sequence })
	}
	return out, err
}

func checkEventType(name string) error {
	known := lists.Map(schemas.Payloads(), schemas.TypeOf)
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	return call.Invalid("there is no event type %s%s", document.Quote(name), document.DidYouMean(name, known)).WithHint("the types are: %s", strings.Join(known, ", "))
}

func readTail(c *call.Call, in api.JournalTailInput, limit int) (out api.JournalTailResult, err error) {
	head := store.View(c.Store, func(s *projections.State) uint64 { return min(s.Sequence, *cmp.Or(in.At, &s.Sequence)) })
	after := *cmp.Or(in.After, new(uint64(0)))
	matches := func(e schemas.Event) bool {
		return e.Sequence > after && e.Sequence <= head && (in.Type == "" || e.Type == in.Type) &&
			(in.TaskID == "" || e.TaskID == in.TaskID) && (in.SessionID == "" || e.SessionID == in.SessionID)
	}
	out.Sequence = max(head, after)
	if subject := cmp.Or(string(in.SessionID), string(in.TaskID)); subject != "" && in.After == nil {
		out.Events, err = c.LatestEvents(subject, head, limit, matches)
		return out, err
	}
	if in.After == nil {
		out.Events, err = lastMatches(c, head, limit, matches)
		return out, err
	}
	err = c.Journal.Between(c.Ctx, after, head, func(e schemas.Event) error {
		if matches(e) {
			out.Events = append(out.Events, e)
		}
		if len(out.Events) == limit {
			out.Sequence = e.Sequence
			return journal.Stop
		}
		return nil
	})
	return out, err
}

// lastMatches looks back from a sequence, ever further, until it has limit events that match.
func lastMatches(c *call.Call, through uint64, limit int, matches func(schemas.Event) bool) (found []schemas.Event, err error) {
	for span := uint64(limit); through > 0 && len(found) < limit && err == nil; span *= 4 {
		var earlier []schemas.Event
		after, wanted := through-min(through, span), limit-len(found)
		err = c.Journal.Between(c.Ctx, after, through, func(e schemas.Event) error {
			if matches(e) {
				earlier = append(earlier[max(0, len(earlier)+1-wanted):], e)
			}
			return nil
		})
		found, through = append(earlier, found...), after
	}
	return found, err
}

// JournalVerify checks the hash chain of the journal, or of an export.
func JournalVerify(c *call.Call, in api.JournalVerifyInput) (api.JournalResult, error) {
	if in.Input == "" {
		head, err := c.Journal.Verify(c.Ctx)
		return cluster.JournalResult(head, ""), err
	}
	file, err := openExport(in.Input)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer file.Close()
	head, err := journal.VerifyExport(file, nil)
	return cluster.JournalResult(head, in.Input), err
}

func openExport(path schemas.Path) (*os.File, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return nil, call.Invalid("cannot read the export: %v", err).WithHint("name a file that \"coordinate-agents journal export\" wrote")
	}
	return file, nil
}

// JournalExport writes the journal to a file. It replaces only an empty file or an earlier export.
func JournalExport(c *call.Call, in api.JournalExportInput) (api.JournalResult, error) {
	if !replaceable(string(in.Output)) {
		return api.JournalResult{}, call.Invalid("%s exists and is no journal export", in.Output).WithHint("choose another name; nothing was written")
	}
	var head journal.Head
	err := platform.Replace(string(in.Output), true, func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 256<<10)
		if head, err = c.Journal.Export(c.Ctx, buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = call.Invalid("cannot write %s: %v", in.Output, pathErr.Err).WithHint("name a file in a folder that exists and has room")
	}
	return cluster.JournalResult(head, in.Output), err
}

// replaceable reports whether path is free, empty or an earlier export.
func replaceable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err != nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return info.Size() == 0 || journal.IsExport(file)
}

// JournalImport fills an empty journal from an export, with the daemon stopped.
func JournalImport(c *call.Call, in api.JournalImportInput) (api.JournalResult, error) {
	file, err := openExport(in.Input)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer file.Close()
	if err := cmp.Or(c.RefuseInSession("import a journal"), c.Repo.Journal().CheckEmpty()); err != nil {
		return api.JournalResult{}, err
	}
	lock, err := c.TakeJournal(c.Ctx)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer func() { _ = lock.Release() }()
	// Folding it first proves that a daemon will be able to.
	head, err := lock.Import(c.Ctx, file, projections.New().Apply, c.Log)
	return cluster.JournalResult(head, in.Input), err
}

// JournalRepair mends a damaged journal, with the daemon stopped. It gives up events only if told to.
func JournalRepair(c *call.Call, in api.JournalRepairInput) (out api.JournalRepairResult, err error) {
	if in.AcceptLoss {
		if err := c.RefuseInSession("give up events"); err != nil {
			return out, err
		}
	}
	lock, err := c.TakeJournal(c.Ctx)
	if err != nil {
		return out, err
	}
	defer func() { _ = lock.Release() }()
	repaired, err := lock.Repair(c.Ctx, in.AcceptLoss, c.Log)
	return api.JournalRepairResult{
		JournalResult: cluster.JournalResult(repaired.Head, ""), Repaired: repaired.SetAside != "", SetAside: repaired.SetAside, LostEvents: repaired.LostEvents,
	}, err
}
