package cli

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// planDraft is a plan in temporary files. They stay for as long as they hold an edit that was not applied.
type planDraft struct {
	id schemas.TaskID
	// plan is the ID of the one that the files were made from.
	plan string
	dir  string
	// files are the graph's and, if it has one, the intent map's, each as it was first written.
	files   []schemas.Document
	applied bool
}

// edit lets a person change the plan, and reports true once it is amended.
// After a refusal, the next edit goes on from the same files.
func (in *invocation) edit(ctx context.Context, draft *planDraft, g api.Graph) bool {
	err := draft.write(g)
	if err == nil {
		err = in.runEditor(draft.files)
	}
	if err == nil && !draft.edited() {
		in.printer.Notice("the files were not changed, so the plan is as it was")
		return false
	}
	if err == nil {
		err = in.amend(ctx, draft)
	}
	if schemas.HasCode(err, schemas.CodeStalePlan) {
		in.printer.Notice("the plan has changed since it was shown, so the edit was not applied")
		return true
	}
	draft.applied = err == nil
	if err != nil {
		in.printer.Error(schemas.AsError(err))
	}
	if err != nil && draft.edited() {
		in.printer.Notice(`the plan is as it was; "edit" opens your text again`)
	}
	return draft.applied
}

func (in *invocation) amend(ctx context.Context, draft *planDraft) error {
	var input api.GraphAmendInput
	input.TaskID, input.PlanID = draft.id, draft.plan
	files := binder{World: in.World}
	targets := []**schemas.Document{&input.Graph, &input.IntentMap}
	for i, file := range draft.files {
		data, err := files.read(file.Name, "the editor", schemas.DocumentBytesMax)
		if err != nil {
			return err
		}
		*targets[i] = &schemas.Document{Name: filepath.Base(file.Name), Bytes: data}
	}
	if refusal := in.followUp(ctx, "task.graph-amend", &input).Error; refusal != nil {
		return refusal
	}
	return nil
}

func (in *invocation) runEditor(files []schemas.Document) error {
	editor := cmp.Or(adapters.Getenv(in.Env, "VISUAL"), adapters.Getenv(in.Env, "EDITOR"), editorDefault)
	names := lists.Map(files, func(file schemas.Document) string { return file.Name })
	// An interrupt reaches the editor from the terminal, and what it does with unsaved text is its own affair.
	cmd := editorCommand(editor, names)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = in.Env, in.Stdin, in.Stderr, in.Stderr
	if err := cmd.Run(); err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "the editor %q ended with %v, so nothing was applied", editor, err).
			WithHint("VISUAL or EDITOR names the editor to use")
	}
	return nil
}

// write makes the files, unless they are there.
func (d *planDraft) write(g api.Graph) (err error) {
	if d.files != nil {
		return nil
	}
	d.dir, err = os.MkdirTemp("", "coordinate-agents-plan-")
	if err != nil {
		return err
	}
	graph, err := writeDocument(filepath.Join(d.dir, "graph"), specOf(g))
	files := []schemas.Document{graph}
	if err == nil && g.IntentMap != nil {
		var intents schemas.Document
		intents, err = writeDocument(filepath.Join(d.dir, "intent-map"), g.IntentMap)
		files = append(files, intents)
	}
	if err == nil {
		d.id, d.plan, d.files = g.ID, g.PlanID, files
	}
	return err
}

// writeDocument writes a value as YAML, or where that would not be exact, as JSON.
func writeDocument(stem string, value any) (schemas.Document, error) {
	data, err := schemas.MarshalIndent(value)
	file := schemas.Document{Name: stem + ".json", Bytes: data}
	if err != nil {
		return file, err
	}
	if text, ok := asYAML(data); ok {
		file = schemas.Document{Name: stem + ".yaml", Bytes: text}
	}
	return file, os.WriteFile(file.Name, file.Bytes, 0o600)
}

func (d *planDraft) edited() bool {
	return slices.ContainsFunc(d.files, func(file schemas.Document) bool {
		data, err := os.ReadFile(file.Name)
		return err != nil || !bytes.Equal(data, file.Bytes)
	})
}

// finish removes the files, or says where an edit that was not applied is kept.
func (d *planDraft) finish(printer *render.Printer) {
	switch {
	case d.dir == "":
	case d.applied || !d.edited():
		_ = os.RemoveAll(d.dir)
	default:
		words := []string{"coordinate-agents", "graph", "amend", string(d.id), "--input", d.files[0].Name}
		if len(d.files) > 1 {
			words = append(words, "--intent-map", d.files[1].Name)
		}
		words = append(words, "--plan", d.plan)
		printer.Remark("your edit was not applied, and is kept; to apply it: " + schemas.ShellLine(words...))
	}
}

// specOf is a graph as "graph amend --input" takes it.
func specOf(g api.Graph) schemas.GraphSpec {
	spec := schemas.GraphSpec{SchemaVersion: g.SchemaVersion, ParentTask: g.ParentTask.ParentTask, MaxConcurrency: g.MaxConcurrency, BaseMode: g.BaseMode}
	for _, s := range g.Subtasks {
		title := wording.When(s.Title != string(s.ID), s.Title)
		subtask := schemas.SubtaskSpec{ID: s.ID, Title: title, Implementer: s.Implementer, Spec: s.Spec, Checks: s.Checks, TimeLimit: s.TimeLimit}
		if len(s.DependsOn) > 0 {
			subtask.DependsOn = s.DependsOn
		}
		spec.Subtasks = append(spec.Subtasks, subtask)
	}
	return spec
}

// asYAML rewrites JSON so that a spec has its lines, and reports false if that would change any text.
func asYAML(json []byte) ([]byte, bool) {
	var root yaml.Node
	if yaml.Unmarshal(json, &root) != nil {
		return nil, false
	}
	var unstyle func(*yaml.Node)
	unstyle = func(n *yaml.Node) {
		n.Style = 0
		for _, child := range n.Content {
			unstyle(child)
		}
	}
	unstyle(&root)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(&root) != nil || encoder.Close() != nil {
		return nil, false
	}
	var before, after any
	if schemas.Unmarshal(json, &before) != nil || yaml.Unmarshal(text.Bytes(), &after) != nil {
		return nil, false
	}
	// Through JSON once more, so that numbers have one type.
	again, err := schemas.Marshal(after)
	after = nil
	return text.Bytes(), err == nil && schemas.Unmarshal(again, &after) == nil && reflect.DeepEqual(before, after)
}
