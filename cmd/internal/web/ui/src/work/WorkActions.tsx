import type { VNode } from "preact";
import type { Task } from "../api.gen";
import { Action, carryOn } from "../kit/Action";
import { Field } from "../kit/Form";
import { act, begin } from "../state/api";
import { canAct } from "../state/repository";
import { link } from "../state/route";
import { t } from "../text/language";
import { ReleaseAction } from "./Release";

export function Stop({ action, work }: { action: string; work: { taskId: string; subtaskId?: string } }): VNode {
  return (
    <Action name={work.subtaskId ? "stop-subtask" : "stop"} label={t("Stop")} look="danger" run={({ reason }) => act(action, { ...work, reason })}>
      <p>{t("The agents of {name} are ended. Their work is kept, and can be resumed.", { name: work.subtaskId ?? work.taskId })}</p>
      <Field label={t("Reason (optional)")}>
        <input name="reason" autoComplete="off" />
      </Field>
    </Action>
  );
}

export function CleanUp({ action, taskId }: { action: string; taskId: string }): VNode {
  return (
    <Action name="cleanup" label={t("Clean up")} run={() => act(action, { taskId })}>
      <p>{t("The worktrees are removed. Their branches stay, and what is uncommitted in them is saved under a Git ref.")}</p>
    </Action>
  );
}

function Dispatch({ task }: { task: Task }): VNode {
  return (
    <Action name="dispatch" label={t("Start the agent")} look="primary" run={({ spec }) => begin("task.dispatch", { taskId: task.id, spec })}>
      {!task.spec && (
        <Field label={t("Spec")}>
          <textarea name="spec" rows={6} required />
        </Field>
      )}
    </Action>
  );
}

export function TaskActions({ task }: { task: Task }): VNode {
  const taskId = task.id;
  const halted = task.status === "ERROR" || task.status === "STOPPED";
  const resume = async (): Promise<void> => {
    await act("task.resume", { taskId });
    await carryOn(t("The agent did not start"), () => begin("task.dispatch", { taskId }));
  };
  return (
    <>
      {["IMPLEMENTING", "WAITING_IMPLEMENTER"].includes(task.status) && <Stop action="task.stop" work={{ taskId }} />}
      {(halted || task.status === "APPROVED") && task.worktreePath && <CleanUp action="task.cleanup" taskId={taskId} />}
      {halted && task.lastError?.code === "CHECK_FAILED" && <Action name="check" label={t("Run the checks again")} run={() => begin("check.run", { taskId })} />}
      {halted && <Action name="resume" label={t("Resume and run")} look="primary" run={resume} />}
      {task.next?.startsWith("coordinate-agents task dispatch ") && <Dispatch task={task} />}
      {task.status === "REVIEWING" && canAct.value && (
        <a class="button primary" href={link(["tasks", taskId, "changes"])}>
          {t("Review")}
        </a>
      )}
      {task.status === "APPROVED" && task.branch && <ReleaseAction taskId={taskId} commit={task.implementationCommit} release={task.release} />}
    </>
  );
}
