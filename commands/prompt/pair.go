package prompt

import (
	"fmt"

	"coordinate-agents/schemas"
)

// The role prompts are one line each, and hold no text of a user's.

// PlannerRole is the first prompt of a pair's planner.
func PlannerRole(language string, id schemas.WorkspaceID, partner schemas.AgentID) string {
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

// ImplementerRole is the first prompt of a pair's implementer.
func ImplementerRole(language string, planner schemas.AgentID) string {
	wording := "You are the implementer of a terminal pair. %s, or the user, will type assignments here. Implement each in this checkout, test it, " +
		"and end your turn with a short report of what you changed and how you checked it, which is read from your screen. Do not push, tag or release. Now wait for an assignment."
	if language == "zh-CN" {
		wording = "你是终端组中的实现者。%s 或用户会在这里输入任务。请在当前工作目录中实现并测试每个任务，" +
			"结束时简要报告改了什么、如何验证；对方会从你的屏幕读取报告。不要推送、打标签或发布。现在请等待任务。"
	}
	return fmt.Sprintf(wording, planner)
}
