package decide

import (
	"cmp"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Importable returns the event of a file, or the one that skips it because its ID is taken.
func Importable(s *projections.State, source string, e schemas.Event) schemas.Event {
	if s.Exists(e.TaskID) {
		return Note(schemas.ImportSkipped{Origin: schemas.Origin{Source: source}, Reason: string(e.TaskID) + " exists here already; to import it too, give it another ID, in the file and in its name"})
	}
	return e
}

// Import records a file's event. A file that has been skipped before is not recorded as skipped again.
func Import(s *projections.State, e schemas.Event) Events {
	if skipped, ok := e.Data.(schemas.ImportSkipped); ok && *cmp.Or(s.Imports.Get(skipped.Source), new("")) != "" {
		return nil
	}
	return Events{e}
}
