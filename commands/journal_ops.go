package commands

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

func journalReplay(c *Call, in api.JournalReplayInput) (out api.JournalReplayResult, err error) {
	liveHash, live, err := c.rt.store.Hash()
	if err != nil {
		return out, err
	}
	out.Sequence, out.LiveSequence = *cmp.Or(in.To, &live), live
	out.StateHash, err = c.rt.store.Replay(c.ctx, out.Sequence)
	out.MatchesLive = out.StateHash == liveHash
	return out, err
}

// messagesAbout lists the journal messages about a task or session.
func (rt *Runtime) messagesAbout(id string) []uint64 {
	return store.View(rt.store, func(s *projections.State) []uint64 { return slices.Clone(s.MessagesAbout(id)) })
}

// latestEvents returns the last limit events about a task or session, through
// a sequence, that match, oldest first.
func (c *Call) latestEvents(id string, through uint64, limit int, matches func(schemas.Event) bool) ([]schemas.Event, error) {
	before, err := c.rt.journal.HeadAt(c.ctx, through)
	if err != nil {
		return nil, err
	}
	var found []schemas.Event
	for _, number := range slices.Backward(c.rt.messagesAbout(id)) {
		if number > before.Message+1 {
			continue
		}
		events, err := c.rt.journal.Message(c.ctx, number)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Backward(events) {
			if e.Sequence <= through && matches(e) && len(found) < limit {
				found = append(found, e)
			}
		}
		if len(found) == limit {
			break
		}
	}
	slices.Reverse(found)
	return found, nil
}

// journalTail gives the latest events, or those after a sequence. With follow
// it waits until there is one; a door then asks again from the result's sequence.
func journalTail(c *Call, in api.JournalTailInput) (out api.JournalTailResult, err error) {
	limit, err := pageLimit(in.Limit)
	in.Type = strings.ToUpper(in.Type)
	if err == nil {
		err = checkEventType(in.Type)
	}
	if in.Follow && in.At != nil {
		return out, invalid("--follow waits for new events, so it takes no --at")
	}
	if in.At != nil && err == nil {
		err = c.rt.store.CheckSequence(*in.At)
	}
	for err == nil {
		out, err = c.tail(in, limit)
		if out.Events != nil || !in.Follow || in.After == nil {
			break
		}
		in.After = new(out.Sequence)
		if err == nil {
			err = c.rt.store.Await(c.ctx, store.Anything, func(s *projections.State) bool { return s.Sequence > out.Sequence })
		}
	}
	return out, err
}

func checkEventType(name string) error {
	var known []string
	for _, payload := range schemas.Payloads() {
		known = append(known, payload.EventType())
	}
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	return invalid("there is no event type %s%s", document.Quote(name), document.DidYouMean(name, known)).WithHint("the types are: %s", strings.Join(known, ", "))
}

func (c *Call) tail(in api.JournalTailInput, limit int) (out api.JournalTailResult, err error) {
	head := store.View(c.rt.store, func(s *projections.State) uint64 { return min(s.Sequence, *cmp.Or(in.At, &s.Sequence)) })
	after := *cmp.Or(in.After, new(uint64(0)))
	matches := func(e schemas.Event) bool {
		return e.Sequence > after && e.Sequence <= head && (in.Type == "" || e.Type == in.Type) &&
			(in.TaskID == "" || e.TaskID == in.TaskID) && (in.SessionID == "" || e.SessionID == in.SessionID)
	}
	out.Sequence = max(head, after)
	if subject := cmp.Or(string(in.SessionID), string(in.TaskID)); subject != "" && in.After == nil {
		out.Events, err = c.latestEvents(subject, head, limit, matches)
		return out, err
	}
	if in.After == nil {
		out.Events, err = c.lastMatches(head, limit, matches)
		return out, err
	}
	err = c.rt.journal.Between(c.ctx, after, head, func(e schemas.Event) error {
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
func (c *Call) lastMatches(through uint64, limit int, matches func(schemas.Event) bool) (found []schemas.Event, err error) {
	for span := uint64(limit); through > 0 && len(found) < limit && err == nil; span *= 4 {
		var earlier []schemas.Event
		after, wanted := through-min(through, span), limit-len(found)
		err = c.rt.journal.Between(c.ctx, after, through, func(e schemas.Event) error {
			if matches(e) {
				earlier = append(earlier[max(0, len(earlier)+1-wanted):], e)
			}
			return nil
		})
		found, through = append(earlier, found...), after
	}
	return found, err
}

func journalVerify(c *Call, in api.JournalVerifyInput) (api.JournalResult, error) {
	if in.Input == "" {
		head, err := c.rt.journal.Verify(c.ctx)
		return journalResult(head, ""), err
	}
	file, err := openExport(in.Input)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer file.Close()
	head, err := journal.VerifyExport(file, nil)
	return journalResult(head, in.Input), err
}

func journalResult(head journal.Head, path schemas.Path) api.JournalResult {
	return api.JournalResult{Sequence: head.Sequence, HeadHash: head.Hash, Path: string(path)}
}

func openExport(path schemas.Path) (*os.File, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return nil, invalid("cannot read the export: %v", err).WithHint("name a file that \"coordinate-agents journal export\" wrote")
	}
	return file, nil
}

func journalExport(c *Call, in api.JournalExportInput) (api.JournalResult, error) {
	if !replaceable(string(in.Output)) {
		return api.JournalResult{}, invalid("%s exists and is no journal export", in.Output).WithHint("choose another name; nothing was written")
	}
	var head journal.Head
	err := repo.Replace(string(in.Output), true, func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 256<<10)
		head, err = c.rt.journal.Export(c.ctx, buffered)
		return cmp.Or(err, buffered.Flush())
	})
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = invalid("cannot write %s: %v", in.Output, pathErr.Err).WithHint("name a file in a folder that exists and has room")
	}
	return journalResult(head, in.Output), err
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

func journalImport(c *Call, in api.JournalImportInput) (api.JournalResult, error) {
	file, err := openExport(in.Input)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer file.Close()
	if err := cmp.Or(c.refuseInSession("import a journal"), c.rt.repo.Journal().CheckEmpty()); err != nil {
		return api.JournalResult{}, err
	}
	lock, err := c.rt.options.TakeJournal(c.ctx)
	if err != nil {
		return api.JournalResult{}, err
	}
	defer func() { _ = lock.Release() }()
	// Folding it first proves that a daemon will be able to.
	head, err := lock.Import(c.ctx, file, projections.New().Apply, c.rt.options.Log)
	return journalResult(head, in.Input), err
}

func journalRepair(c *Call, in api.JournalRepairInput) (out api.JournalRepairResult, err error) {
	if in.AcceptLoss {
		if err := c.refuseInSession("give up events"); err != nil {
			return out, err
		}
	}
	lock, err := c.rt.options.TakeJournal(c.ctx)
	if err != nil {
		return out, err
	}
	defer func() { _ = lock.Release() }()
	repaired, err := lock.Repair(c.ctx, in.AcceptLoss, c.rt.options.Log)
	return api.JournalRepairResult{
		JournalResult: journalResult(repaired.Head, ""), Repaired: repaired.SetAside != "", SetAside: repaired.SetAside, LostEvents: repaired.LostEvents,
	}, err
}
