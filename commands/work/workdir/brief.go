package workdir

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// instructionsBytesMax is how much of one file of instructions a brief holds.
const instructionsBytesMax = 16 << 10

// CompleteBrief adds to a work's brief what the journal cannot tell: the project's
// instructions, the agents that a planner may choose, and a reviewer's diff.
func CompleteBrief(c *call.Call, w *call.Work) error {
	base := cmp.Or(w.GraphBase, w.BaseCommit)
	// A worker has the instructions in its spec, from the coordinator's base commit.
	if base != "" && w.CountsFrom == "" {
		if err := addInstructions(c, &w.Brief, base); err != nil {
			return err
		}
	}
	switch {
	case w.Brief.Planning != nil:
		return offerAgents(c, w.Brief.Planning)
	case w.Brief.Review != nil:
		return addDiff(c, w.Brief.Review)
	default:
		return nil
	}
}

// addInstructions reads at the base commit, so that no agent can write the instructions of another.
func addInstructions(c *call.Call, brief *api.Brief, base schemas.Commit) error {
	instructions := []string{schemas.TeamFolder + "/all.md", schemas.TeamFolder + "/" + string(brief.Role) + ".md"}
	conventions := []string{
		"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules", "CONVENTIONS.md", "STYLE.md",
		"CONTRIBUTING.md", "CONTRIBUTING.rst", "CONTRIBUTING", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md",
	}
	blobs, err := c.Git().FilesAt(c.Life, base, slices.Concat(instructions, conventions))
	if err != nil {
		return err
	}
	absent := func(path string) bool { return blobs[path] == "" }
	brief.Conventions = slices.DeleteFunc(conventions, absent)
	for _, path := range slices.DeleteFunc(instructions, absent) {
		// UTF-16 takes twice the room.
		stored, err := c.Git().Home().Run(c.Life, git.Command{Args: []string{"cat-file", "blob", blobs[path]}, OutputMax: 4 * instructionsBytesMax})
		if err != nil {
			return err
		}
		if file := instructionFile(path, stored); file.Text != "" {
			brief.ProjectInstructions = append(brief.ProjectInstructions, file)
		}
	}
	return nil
}

func instructionFile(path, stored string) api.InstructionFile {
	decoded, _ := io.ReadAll(document.AsUTF8(strings.NewReader(stored))) // A string has no read errors.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	text = strings.TrimSpace(git.Printable(text))
	kept := strings.ToValidUTF8(text[:min(len(text), instructionsBytesMax)], "")
	return api.InstructionFile{Path: path, Text: kept, Truncated: kept != text}
}

// offerAgents leaves a planner the agents that its plan would not be refused for.
func offerAgents(c *call.Call, planning *api.PlanningBrief) error {
	project, user, err := config.Read(c)
	if err != nil {
		return err
	}
	planning.Agents, planning.GoodFor = nil, map[schemas.AgentID]string{}
	for _, agent := range project.Agents {
		if agent.ID != planning.ParentTask.Implementer && config.CheckAgentsStart(c, []schemas.AgentID{agent.ID}) != nil {
			continue
		}
		planning.Agents = append(planning.Agents, agent.ID)
		if goodFor := cmp.Or(user.Agents[agent.ID].GoodFor, agent.GoodFor); goodFor != "" {
			planning.GoodFor[agent.ID] = goodFor
		}
	}
	return nil
}
