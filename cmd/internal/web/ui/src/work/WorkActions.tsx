import type { VNode } from "preact";
import type { GraphRecoveryResult, Task, UserAction } from "../api.gen";
import { Action, carryOn } from "../kit/Action";
import { Field } from "../kit/Form";
import { act, begin } from "../state/api";
import { useDraft } from "../state/draft";
import { canAct } from "../state/repository";
import { link, route } from "../state/route";
import { t } from "../text/language";
import { ReleaseAction } from "./Release";

/** Whether a record lists a kind of action among those that can be taken now. */
export function offers({ actions }: { actions: UserAction[] }, kind: UserAction["kind"]): boolean {
  return actions.some((action) => action.kind === kind);
}

/** A graph's stop or clean-up succeeds as a whole, and says of each subtask what was refused. */
async function actOnEach(action: string, params: object): Promise<void> {
  const { outcomes } = await act<Partial<GraphRecoveryResult>>(action, params);
  const refusal = outcomes?.find((outcome) => outcome.error)?.error;
  await carryOn(t("Not all of it could be done"), () => (refusal ? Promise.reject(refusal) : Promise.resolve()));
}

export function ReviewLink({ page, lesser }: { page: string[]; lesser?: boolean }): VNode | null {
  return canAct.value && route.value.path.at(-1) !== "changes" ? (
    <a class={lesser ? "button" : "button primary"} href={link(page)}>
      {t("Review")}
    </a>
  ) : null;
}

export function Stop({ action, work }: { action: string; work: { taskId: string; subtaskId?: string } }): VNode {
  return (
    <Action name={work.subtaskId ? "stop-subtask" : "stop"} label={t("Stop")} look="danger" run={({ reason }) => actOnEach(action, { ...work, reason })}>
      <p>{t("This stops {name} and any agents at work on it. The work is kept, and can be resumed.", { name: work.subtaskId ?? work.taskId })}</p>
      <Field label={t("Reason (optional)")}>
        <input name="reason" autoComplete="off" />
      </Field>
    </Action>
  );
}

export function CleanUp({ action, taskId }: { action: string; taskId: string }): VNode {
  return (
    <Action name="cleanup" label={t("Clean up")} run={() => actOnEach(action, { taskId })}>
      <p>{t("The worktrees are removed. Their branches stay, and what is uncommitted in them is saved under a Git ref.")}</p>
    </Action>
  );
}

function Dispatch({ task }: { task: Task }): VNode {
  const [draft, setDraft] = useDraft(`spec ${task.id}`, "");
  return (
    <Action name="dispatch" label={t("Start the agent")} look="primary" run={({ spec }) => begin("task.dispatch", { taskId: task.id, spec })}>
      {!task.spec && (
        <Field label={t("Spec")}>
          <textarea name="spec" rows={6} required value={draft} onInput={(e) => setDraft(e.currentTarget.value)} />
        </Field>
      )}
    </Action>
  );
}

export function TaskActions({ task }: { task: Task }): VNode {
  const taskId = task.id;
  const resume = async (): Promise<void> => {
    await act("task.resume", { taskId });
    await carryOn(t("The agent did not start"), () => begin("task.dispatch", { taskId }));
  };
  return (
    <>
      {offers(task, "task stop") && <Stop action="task.stop" work={{ taskId }} />}
      {offers(task, "task cleanup") && <CleanUp action="task.cleanup" taskId={taskId} />}
      {offers(task, "check run") && <Action name="check" label={t("Run the checks again")} run={() => begin("check.run", { taskId })} />}
      {offers(task, "task resume") && <Action name="resume" label={t("Resume and run")} look="primary" run={resume} />}
      {offers(task, "task dispatch") && <Dispatch task={task} />}
      {offers(task, "task review") && <ReviewLink page={["tasks", taskId, "changes"]} />}
      {task.status === "APPROVED" && task.branch && <ReleaseAction taskId={taskId} commit={task.implementationCommit} release={task.release} />}
    </>
  );
}
