package commands

import (
	"fmt"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/sessions"
)

const partnerWaitMax = 10 * time.Minute

// partner returns the implementer that the caller may talk to, in the named pair or else in its own.
func (c *Call) partner(id schemas.WorkspaceID) (projections.Session, error) {
	return store.Query(c.rt.store, func(s *projections.State) (projections.Session, error) {
		if own := s.Session(c.actor.SessionID); own != nil && id == "" {
			id = own.Record.WorkspaceID
		}
		partner, err := decide.Partner(s, id, c.actor.SessionID)
		if err != nil {
			return projections.Session{}, err
		}
		return *s.Session(partner), nil
	})
}

// checkReach keeps an agent of a pair from sessions that are none of its business.
func (c *Call) checkReach(target schemas.SessionID) error {
	return store.View(c.rt.store, func(s *projections.State) error { return decide.CheckReach(s, c.actor.SessionID, target) })
}

// workspaceSend types a message to a pair's implementer, and never into a dialog.
func workspaceSend(c *Call, in api.WorkspaceSendInput) (out api.WorkspaceSendResult, err error) {
	session, err := c.partner(in.WorkspaceID)
	partner, id := session.Record.ID, session.Record.WorkspaceID

	if err == nil && strings.TrimSpace(in.Text) == "" {
		err = invalid("the message is blank").WithHint("say what the implementer is to do")
	}
	if err != nil {
		return out, err
	}
	before, _ := c.rt.host(partner).Read(sessions.ReadOptions{MaxLines: 1, MaxBytes: readBytesMax}) // with no log yet, the answer begins at 0
	written, err := sessionWrite(c, api.SessionWriteInput{SessionRef: api.SessionRef{SessionID: partner}, Input: in.Text})
	if schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
		return out, schemas.Errorf(schemas.CodeSessionNotHealthy, "the implementer of %s has ended or is closing, and takes no input", id).
			WithHint("the user can start both agents afresh: coordinate-agents workspace restart %s", id)
	}
	return api.WorkspaceSendResult{Workspace: c.rt.workspace(id), Delivery: written.Delivery, NextCursor: before.NextCursor}, err
}

func workspaceRead(c *Call, in api.WorkspaceReadInput) (out api.WorkspaceReadResult, err error) {
	found, err := c.partner(in.WorkspaceID)
	partner, wait := found.Record.ID, time.Duration(in.WaitMs)*time.Millisecond
	if err == nil && (in.WaitMs < 0 || int64(in.WaitMs) > partnerWaitMax.Milliseconds()) {
		err = invalid("--wait-ms must be from 0 to %d, not %d", partnerWaitMax.Milliseconds(), in.WaitMs)
	}
	if err == nil && in.Cursor != nil && *in.Cursor < 0 {
		err = invalid("the cursor must be at least 0, not %d", *in.Cursor)
	}
	if err == nil && wait > 0 {
		err = c.awaitFor(store.Subject(partner), wait, func(s *projections.State) bool {
			session := s.Session(partner)
			return !session.Usable() || session.Record.NeedsInput || session.Record.TurnEnded && len(session.Queued) == 0
		})
	}
	if err != nil {
		return out, err
	}
	page := api.SessionReadInput{SessionInspectInput: api.SessionInspectInput{SessionRef: api.SessionRef{SessionID: partner}, MaxLines: new(readLinesMax)}, Cursor: in.Cursor}
	log, err := sessionRead(c, page)
	if err != nil {
		return out, err
	}
	page.Cursor, page.Screen = nil, true
	screen, err := sessionRead(c, page)
	// Stripping can join the parts of a secret.
	log.Output.Output = c.redact(sessions.PlainText(log.Output.Output))
	out = api.WorkspaceReadResult{Output: log.Output, Screen: screen.Output.Output, Session: screen.Session, LogGone: log.LogGone}
	if adapter, _, _ := adapters.Lookup(schemas.UserConfig{}, found.Record.Adapter); adapter != nil && adapter.FullScreen {
		out.FullScreen, out.Output.Output = true, withoutPadding(out.Output.Output)
	}
	return out, err
}

// withoutPadding drops the blanks with which a full-screen agent clears its rows.
func withoutPadding(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

func pairLanguage(asked string) (string, error) {
	switch strings.ToLower(asked) {
	case "", "en":
		return "en", nil
	case "zh", "zh-cn":
		return "zh-CN", nil
	default:
		return "", invalid("the language must be en or zh-CN, not %s", document.Quote(asked))
	}
}

// The role prompts are one line each, and hold no text of a user's.

func plannerRole(language string, id schemas.WorkspaceID, partner schemas.AgentID) string {
	wording := "You are the planner and reviewer of the terminal pair %[1]s. Clarify with the user what they want, delegate the implementation to %[2]s, " +
		"which works in this same checkout, and review what it does; do not edit files yourself. Talk to it with the tools workspace_send and workspace_read, or else with the commands " +
		"coordinate-agents workspace send %[1]s TEXT and coordinate-agents workspace read %[1]s --wait-ms 60000. Do not push, tag or release. Now wait for the user."
	if language == "zh-CN" {
		wording = "你是终端组 %[1]s 的规划者和审查者。先与用户澄清需求，再把实现工作交给在同一工作目录中的 %[2]s，并审查它的成果；不要自己修改文件。" +
			"用工具 workspace_send 和 workspace_read 与它沟通；没有这些工具时，用命令 coordinate-agents workspace send %[1]s TEXT 和 " +
			"coordinate-agents workspace read %[1]s --wait-ms 60000。不要推送、打标签或发布。现在请等待用户。"
	}
	return fmt.Sprintf(wording, id, partner)
}

func implementerRole(language string, planner schemas.AgentID) string {
	wording := "You are the implementer of a terminal pair. %s, or the user, will type assignments here. Implement each in this checkout, test it, " +
		"and end your turn with a short report of what you changed and how you checked it, which is read from your screen. Do not push, tag or release. Now wait for an assignment."
	if language == "zh-CN" {
		wording = "你是终端组中的实现者。%s 或用户会在这里输入任务。请在当前工作目录中实现并测试每个任务，" +
			"结束时简要报告改了什么、如何验证；对方会从你的屏幕读取报告。不要推送、打标签或发布。现在请等待任务。"
	}
	return fmt.Sprintf(wording, planner)
}
