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
import { list } from "../text/format";
import { t } from "../text/language";
import { CleanUp, offers, ReviewLink, Stop } from "../work/WorkActions";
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

export function inConflict({ reasonCode }: Graph): boolean {
  return reasonCode === "integration-conflict";
}

/** Offers the step that moves a graph on as a button. */
function NextStep({ graph }: { graph: Graph }): VNode | null {
  const taskId = graph.id;
  const [next] = graph.actions;
  const rounds = graph.actions.find((action) => action.maxRounds)?.maxRounds;
  const goOn = (): Promise<unknown> => thenRun("task.graph-integrate", { taskId, continue: true }, begin);
  if (inConflict(graph)) {
    return <Action name="integrate" label={t("I have resolved it")} look="primary" run={() => carryOn(t("The integration cannot go on yet"), goOn)} />;
  }
  if (rounds) {
    return (
      <>
        {offers(graph, "graph review") && <ReviewLink page={["graphs", taskId, "changes"]} lesser />}
        <Action name="run" label={t("Allow another round")} look="primary" run={() => begin("run", { taskId, maxRounds: rounds })} />
      </>
    );
  }
  if (next?.excuse) {
    const excuse = next.excuse.split(",");
    return (
      <Action name="excuse" label={t("Excuse and run")} look="primary" run={() => begin("run", { taskId, excuse })}>
        <p>{t("Work that adds no failure to {names} then goes through, though that stays red.", { names: list(excuse) })}</p>
      </Action>
    );
  }
  switch (next?.kind) {
    case "graph resume":
      return <Action name="resume" label={t("Resume and run")} look="primary" run={() => thenRun("task.graph-resume", { taskId })} />;
    case "graph integrate":
      return next.continue ? (
        <Action name="integrate" label={t("Take in the added commits")} look="primary" run={goOn} />
      ) : (
        <Action name="integrate" label={t("Integrate")} look="primary" run={() => begin("task.graph-integrate", { taskId })} />
      );
    case "check run":
      return <Action name="check" label={t("Run the checks again")} look="primary" run={() => begin("check.run", { taskId })} />;
    case "graph review":
      return <ReviewLink page={["graphs", taskId, "changes"]} />;
    case "run":
      return graph.run?.active ? null : <Action name="run" label={t("Run")} look="primary" run={() => begin("run", { taskId })} />;
    default:
      return null;
  }
}

export function GraphActions({ graph }: { graph: Graph }): VNode {
  const taskId = graph.id;
  const planRead = usePlanRead(graph);
  const clashing = graph.subtasks.find((subtask) => offers(subtask, "graph resolve"));
  if (offers(graph, "graph accept")) {
    return <PlanActions taskId={taskId} planRead={planRead} />;
  }
  return (
    <>
      {offers(graph, "graph stop") && <Stop action="task.graph-stop" work={{ taskId }} />}
      {offers(graph, "graph cleanup") && <CleanUp action="task.graph-cleanup" taskId={taskId} />}
      {offers(graph, "graph resolve") && <Resolve taskId={taskId} agent={(clashing ?? graph.subtasks[0])?.implementer} paths={clashing?.lastError?.paths ?? graph.integration?.conflict?.paths} />}
      {graph.state === "APPROVED" ? <ReleaseAction taskId={taskId} commit={graph.review?.aggregateCommit} release={graph.release} /> : <NextStep graph={graph} />}
    </>
  );
}

export function SubtaskActions({ subtask }: { subtask: Subtask }): VNode {
  const work = { taskId: subtask.parentTaskId, subtaskId: subtask.id };
  const resumable = subtask.actions.some((action) => action.kind === "graph resume" && action.subtaskId === subtask.id);
  return (
    <>
      {offers(subtask, "graph stop") && <Stop action="task.graph-stop" work={work} />}
      {offers(subtask, "graph resolve") && <Resolve {...work} agent={subtask.implementer} paths={subtask.lastError?.paths} />}
      {offers(subtask, "check run") && <Action name="check" label={t("Run the checks again")} run={() => begin("check.run", work)} />}
      {resumable && <Action name="resume-subtask" label={t("Resume and run")} run={() => thenRun("task.graph-resume", work)} />}
    </>
  );
}
