package render

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) migration(result any) bool {
	r, ok := result.(*api.MigrateResult)
	if !ok {
		return false
	}
	n := r.Counts
	if r.Imported == 0 {
		p.say(normal, "There is nothing new to import.")
	} else {
		p.say(good, "Imported %s. The files are as they were.", join(", ", count(n.Tasks, "task"), count(n.Graphs, "graph"),
			count(n.Messages, "message"), count(n.States, "agent state"), when(n.Configuration > 0, "and the configuration")))
	}
	for _, skipped := range r.Skipped {
		p.warn("skipped %s: %s", skipped.Path, skipped.Reason)
	}
	for _, id := range r.Interrupted {
		p.warn("%s was still being implemented, and is now failed; once its agent has ended, resume it", id)
	}
	if r.Imported > 0 {
		p.next(program + "status")
	}
	return true
}

func imported(i *schemas.Imported) string {
	if i == nil {
		return ""
	}
	return "from the Node program, where it was " + i.Status
}

func describeImport(e schemas.Event) span {
	switch d := e.Data.(type) {
	case schemas.TaskImported:
		return worded(normal, "imported the task, which was %s%s", d.Status, because(d.Task.Title))
	case schemas.TaskGraphImported:
		return worded(normal, "imported the graph, which was %s%s", d.Status, because(d.Graph.Graph.ParentTask.Title))
	case schemas.MessageImported:
		return worded(faint, "imported a message from %s to %s%s", d.Message.From, d.Message.To, because(d.Message.Subject))
	case schemas.AgentStateImported:
		return worded(faint, "imported that %s was %s", d.State.Agent, d.State.State)
	case schemas.ImportSkipped:
		return worded(caution, "did not import %s%s", d.Source, because(d.Reason))
	default:
		return span{}
	}
}
