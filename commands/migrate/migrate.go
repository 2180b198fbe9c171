// Package migrate imports the Node program's records into the journal.
package migrate

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/legacy"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Unmigrated says that the Node program has left records, until migrate has read some.
func Unmigrated(c *call.Call) string {
	if c.Journal == nil || c.IsReader() {
		return ""
	}
	migrated := store.View(c.Store, func(s *projections.State) bool { return s.Imports.Len > 0 })
	if migrated || !legacy.Present(c.Repo.BusDir()) {
		return ""
	}
	return `records of the Node program in .agent-bus have not been imported; run "coordinate-agents migrate"`
}

// arrival is a file's event, and the time by which it is put in order.
type arrival struct {
	file  legacy.File
	event schemas.Event
	at    schemas.Time
}

// Import imports what has not been yet, oldest first, and leaves every file as it is.
func Import(c *call.Call, _ api.None) (out api.MigrateResult, err error) {
	p, err := config.TrustedProject(c)
	if err := cmp.Or(c.RefuseInSession("import records"), err); err != nil {
		return out, err
	}
	defer c.Locks.Lock("migrate")()
	files := legacy.List(c.Repo.BusDir())
	if len(files) > 0 && !p.Missing {
		events, err := c.Commit(func(s *projections.State) (decide.Events, error) { return config.ChangeEvents(c, s, p, "import"), nil })
		if err != nil {
			return out, err
		}
		if err := config.KeepProject(c, p); err != nil {
			return out, err
		}
		out.Counts.Configuration = len(events)
	}
	reader := legacy.Reader{Checkout: c.Repo.Home, Redact: c.Redact, Now: schemas.TimeOf(time.Now())}
	var arrivals []arrival
	for _, file := range files {
		// A file that was read before has the reason why it was skipped, or an empty one.
		reason := store.View(c.Store, func(s *projections.State) *string { return s.Imports.Get(file.Source) })
		if reason == nil || *reason != "" {
			arrivals = append(arrivals, readLegacy(c, reader, file))
		} else if movedOn(c, reader, file) {
			out.Skipped = append(out.Skipped, api.SkippedFile{Path: file.Path, Reason: "its status has changed since it was imported, and a record is imported once; make the same change with this program"})
		}
	}
	takeReports(c, arrivals)
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	for _, a := range arrivals {
		_, err := c.Commit(func(s *projections.State) (decide.Events, error) {
			a.event = decide.Importable(s, a.file.Source, a.event)
			return decide.Import(s, a.event), nil
		})
		if err != nil {
			return out, err
		}
		tallyImport(&out, a)
	}
	counts := out.Counts
	out.Imported = counts.Tasks + counts.Graphs + counts.Messages + counts.States + counts.Configuration
	return out, nil
}

func readLegacy(c *call.Call, reader legacy.Reader, file legacy.File) arrival {
	a, err := arrival{file: file}, errors.New("these records have no counterpart in this program")
	switch file.Kind {
	case legacy.Task:
		var task schemas.TaskImported
		a.event.TaskID, task, err = reader.Task(file)
		if err == nil {
			locateRounds(c, &task.Work)
		}
		a.event.Data, a.at = task, task.Work.Record.UpdatedAt
	case legacy.Graph:
		var graph schemas.TaskGraphImported
		graph, err = reader.Graph(file)
		if err == nil {
			err = takeOverGraph(c, &graph)
		}
		a.event, a.at = decide.On(schemas.WorkID{TaskID: graph.Graph.Graph.ParentTask.ID}, graph), graph.UpdatedAt
	case legacy.Message:
		var message schemas.MessageImported
		message, err = reader.Message(file)
		a.event, a.at = decide.OnMessage(message.Message.ID, message.Message.From, message), message.Message.CreatedAt
	case legacy.State:
		var state schemas.AgentStateImported
		state, err = reader.State(file)
		a.event, a.at = decide.OnMessage("", state.State.Agent, state), state.State.UpdatedAt
	}
	if err != nil {
		reason := call.LastBytes(c.Redact(err.Error()), schemas.DetailsBytesMax)
		a.event = decide.Note(schemas.ImportSkipped{Origin: schemas.Origin{Source: file.Source}, Reason: reason})
	}
	return a
}

func tallyImport(out *api.MigrateResult, a arrival) {
	interrupted := func(id schemas.SubtaskID, w schemas.ImportedWork) {
		if err := w.Record.LastError; err != nil && err.Stage == schemas.StageInterrupted {
			out.Interrupted = append(out.Interrupted, schemas.WorkID{TaskID: a.event.TaskID, SubtaskID: id})
		}
	}
	switch d := a.event.Data.(type) {
	case schemas.ImportSkipped:
		out.Skipped = append(out.Skipped, api.SkippedFile{Path: a.file.Path, Reason: d.Reason})
	case schemas.TaskImported:
		out.Counts.Tasks++
		interrupted("", d.Work)
	case schemas.TaskGraphImported:
		out.Counts.Graphs++
		for _, subtask := range d.Graph.Graph.Subtasks {
			interrupted(subtask.ID, d.Subtasks[subtask.ID])
		}
	case schemas.MessageImported:
		out.Counts.Messages++
	case schemas.AgentStateImported:
		out.Counts.States++
	}
}
