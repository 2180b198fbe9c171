package commands

import "coordinate-agents/schemas"

// report tells the story of a task or graph from the journal alone.
func report(c *Call, in schemas.ViewInput) (out schemas.AccountResult, err error) {
	found, err := taskInspect(c, in)
	return schemas.AccountResult{TaskID: found.Task.ID, Markdown: "# " + found.Task.Title + "\n"}, err
}
