import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Graph, Subtask } from "../api.gen";
import { Action, carryOn } from "../kit/Action";
import { AgentField } from "../kit/AgentField";
import { Field } from "../kit/Form";
import { Facts } from "../kit/Layout";
import { Paths } from "../kit/Text";
import { act, begin } from "../state/api";
import { useDraft } from "../state/draft";
import { t } from "../text/language";
import { CleanUp, ReviewLink, Stop } from "../work/WorkActions";
import { ReleaseAction } from "../work/Release";

type Step = { taskId: string; subtaskId?: string; planId?: string; feedback?: string; agent?: string; continue?: boolean };

/** Takes a step, or begins a long one, and then has the run go on. */
async function thenRun(action: string, params: Step, take: (action: string, params: Step) => Promise<unknown> = act): Promise<void> {
  await take(action, params);
  await carryOn(t("The run could not go on"), () => begin("run", { taskId: params.taskId }));
}

/**
 * Gives the ID that a decision is to name: that of the first plan that this page has shown since its last decision.
 * So a plan that takes another's place under the reader's eyes is refused once, which tells them of it.
 */
function usePlanRead({ id, planId }: Graph): () => string | undefined {
  const plans = useMemo<{ read?: string; decided?: string }>(() => ({}), [id]);
  const catchUp = (): string | undefined => (plans.read = plans.read === plans.decided ? (planId ?? plans.read) : plans.read);
  catchUp();
  return () => (plans.decided = catchUp());
}

function PlanActions({ taskId, planRead }: { taskId: string; planRead: () => string | undefined }): VNode {
  const [feedback, setFeedback] = useDraft(`plan ${taskId}`, "");
  return (
    <>
      <Action name="reject" label={t("Reject")} look="danger" run={() => act("task.graph-reject", { taskId, planId: planRead() })}>
        <p>{t("The goal is stopped, and nothing of this plan is run.")}</p>
      </Action>
      <Action name="replan" label={t("Ask for another plan")} run={() => thenRun("task.graph-reject", { taskId, planId: planRead(), feedback }).then(() => setFeedback(""))}>
        <Field label={t("What should be different?")}>
          <textarea name="feedback" rows={4} required value={feedback} onInput={(e) => setFeedback(e.currentTarget.value)} />
        </Field>
      </Action>
      <Action name="accept" label={t("Accept and run")} look="primary" run={() => thenRun("task.graph-accept", { taskId, planId: planRead() })} />
    </>
  );
}

function Resolve({ taskId, subtaskId, agent, paths }: { taskId: string; subtaskId?: string; agent?: string; paths?: string[] }): VNode {
  return (
    <Action name="resolve" label={t("Have an agent resolve it")} run={({ resolver }) => thenRun("task.graph-resolve", { taskId, subtaskId, agent: resolver }, begin)}>
      {paths && <Facts rows={[[t("Conflict"), <Paths paths={paths} />]]} />}
      <AgentField name="resolver" role="implementer" first={agent} />
    </Action>
  );
}

export function inConflict({ integration, state }: Graph): boolean {
  return Boolean(integration?.conflict && !integration.stale && state === "ERROR");
}

/** The runtime names the next command; this offers it as a button. */
function NextStep({ graph }: { graph: Graph }): VNode | null {
  const taskId = graph.id;
  const names = (command: string): boolean => Boolean(graph.next?.startsWith(`coordinate-agents ${command} `));
  const goOn = (): Promise<unknown> => thenRun("task.graph-integrate", { taskId, continue: true }, begin);
  if (inConflict(graph)) {
    return <Action name="integrate" label={t("I have resolved it")} look="primary" run={() => carryOn(t("The integration cannot go on yet"), goOn)} />;
  }
  if (graph.run?.stop?.code === "MAX_ROUNDS_REACHED" && !graph.run.active && graph.state !== "STOPPED" && !names("graph review")) {
    const rounds = Number(/--max-rounds (\d+)/.exec(graph.run.stop.next ?? "")?.[1] ?? (graph.run.maxRounds ?? 0) + 1);
    return (
      <>
        {graph.state === "REVIEWING" && <ReviewLink page={["graphs", taskId, "changes"]} lesser />}
        <Action name="run" label={t("Allow round {n}", { n: rounds })} look="primary" run={() => begin("run", { taskId, maxRounds: rounds })} />
      </>
    );
  }
  if (names("graph resume")) {
    return <Action name="resume" label={t("Resume and run")} look="primary" run={() => thenRun("task.graph-resume", { taskId })} />;
  }
  if (names("graph integrate")) {
    const added = graph.next?.endsWith(" --continue");
    return <Action name="integrate" label={added ? t("Take in the added commits") : t("Integrate")} look="primary" run={added ? goOn : () => begin("task.graph-integrate", { taskId })} />;
  }
  if (names("check run")) {
    return <Action name="check" label={t("Run the checks again")} look="primary" run={() => begin("check.run", { taskId })} />;
  }
  if (names("graph review")) {
    return <ReviewLink page={["graphs", taskId, "changes"]} />;
  }
  return names("run") && !graph.run?.active ? <Action name="run" label={t("Run")} look="primary" run={() => begin("run", { taskId })} /> : null;
}

export function GraphActions({ graph }: { graph: Graph }): VNode {
  const taskId = graph.id;
  const planRead = usePlanRead(graph);
  const working = graph.run?.active || graph.frontier.runningCount > 0 || graph.integration?.state === "RUNNING" || graph.duties?.some((duty) => duty.state === "RUNNING");
  const ended = ["APPROVED", "STOPPED"].includes(graph.state);
  const clashing = graph.state === "ERROR" ? graph.subtasks.find((subtask) => subtask.state === "FAILED" && subtask.lastError?.code === "INTEGRATION_CONFLICT") : undefined;
  if (graph.state === "PLAN_READY") {
    return <PlanActions taskId={taskId} planRead={planRead} />;
  }
  return (
    <>
      {(working || !ended) && <Stop action="task.graph-stop" work={{ taskId }} />}
      {ended && graph.subtasks.some((subtask) => subtask.worktreePath && !subtask.worktreeRemoved) && <CleanUp action="task.graph-cleanup" taskId={taskId} />}
      {(inConflict(graph) || clashing) && !working && <Resolve taskId={taskId} agent={(clashing ?? graph.subtasks[0])?.implementer} paths={clashing?.lastError?.paths ?? graph.integration?.conflict?.paths} />}
      {graph.state === "APPROVED" ? <ReleaseAction taskId={taskId} commit={graph.review?.aggregateCommit} release={graph.release} /> : <NextStep graph={graph} />}
    </>
  );
}

export function SubtaskActions({ subtask }: { subtask: Subtask }): VNode {
  const work = { taskId: subtask.parentTaskId, subtaskId: subtask.id };
  return (
    <>
      {subtask.state === "RUNNING" && <Stop action="task.graph-stop" work={work} />}
      {subtask.lastError?.code === "INTEGRATION_CONFLICT" && <Resolve {...work} agent={subtask.implementer} paths={subtask.lastError.paths} />}
      {subtask.lastError?.code === "CHECK_FAILED" && <Action name="check" label={t("Run the checks again")} run={() => begin("check.run", work)} />}
      {["FAILED", "STOPPED"].includes(subtask.state) && <Action name="resume-subtask" label={t("Resume and run")} run={() => thenRun("task.graph-resume", work)} />}
    </>
  );
}
