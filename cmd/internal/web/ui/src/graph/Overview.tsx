import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Graph, GraphPlanResult, IntentConflict, Plan, Subtask } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Card, Facts } from "../kit/Layout";
import { Empty, Notice, Problem } from "../kit/States";
import { Table } from "../kit/Table";
import { Command, Commit, Elapsed, Paths, Prose } from "../kit/Text";
import { concerning, useQuery } from "../state/query";
import { link, route, workLink } from "../state/route";
import { list } from "../text/format";
import { t, word } from "../text/language";
import { Checks } from "../work/Checks";
import { ReleaseFacts } from "../work/Release";
import { Reviews } from "../work/Reviews";
import { Dag } from "./Dag";
import { SubtaskActions } from "./GraphActions";
import { why } from "./why";

export function writeIntent(graph: Graph, id: string): string[] | undefined {
  return graph.intentMap?.subtasks.find((entry) => entry.id === id)?.writeIntent;
}

function items(texts?: string[]): VNode | undefined {
  return texts && <Prose text={texts.map((text) => `• ${text}`).join("\n")} />;
}

function Chosen({ graph, subtask, conflict }: { graph: Graph; subtask: Subtask; conflict?: IntentConflict }): VNode {
  const intent = writeIntent(graph, subtask.id);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.scrollIntoView({ block: "nearest" }), [subtask.id]);
  const aside = (
    <div class="actions">
      <SubtaskActions subtask={subtask} />
      {subtask.sessionId && (
        <a class="button" href={link(["sessions", subtask.sessionId])}>
          {t("Terminal")}
        </a>
      )}
      <a class="button" href={workLink(graph.id, subtask.id)}>
        {t("Open")}
      </a>
    </div>
  );
  return (
    <div ref={element} data-chosen={subtask.id}>
      <Card title={subtask.id} aside={aside}>
        <Facts
          rows={[
            [t("State"), <><Badge state={subtask.state} /> {subtask.lastError ? "" : why(graph, subtask, conflict)}</>],
            [t("Agent"), subtask.implementer],
            [t("Depends on"), list(subtask.dependsOn, Infinity)],
            [t("May write"), intent?.length ? <Paths paths={intent} /> : null],
            [t("Write conflict"), conflict && t("{pattern} overlaps {otherPattern} of {otherSubtaskId}", conflict)],
            [t("Is to fix"), list(subtask.fixes ?? [])],
            [t("Changes tests"), subtask.changesTests && <Prose text={subtask.changesTests} />],
            [t("Spec"), <Prose text={subtask.spec} />],
          ]}
        />
        <Problem error={subtask.lastError} />
      </Card>
    </div>
  );
}

/** Whoever accepts a plan should not have to open each subtask to read it. */
function Proposal({ graph, plan }: { graph: Graph; plan?: Plan }): VNode {
  return (
    <Card title={t("The plan")}>
      {plan?.preflight.risks.filter((risk) => !graph.caveats?.includes(risk.message)).map((risk, i) => (
        <Notice key={i} tone="ask">
          {risk.message}
        </Notice>
      ))}
      <Facts rows={graph.subtasks.map((subtask) => [`${subtask.id} · ${subtask.implementer}`, <><Prose text={subtask.spec} />{subtask.changesTests && <Prose text={`${t("Changes tests")}: ${subtask.changesTests}`} />}<Paths paths={writeIntent(graph, subtask.id) ?? []} /></>])} />
    </Card>
  );
}

function Integration({ graph }: { graph: Graph }): VNode | null {
  const { integration } = graph;
  const resolving = integration?.conflict && graph.duties?.some((duty) => duty.id === "__resolver__" && duty.state === "RUNNING");
  return (
    integration && (
      <Card title={t("Integration")} aside={<Badge state={integration.stale ? "STALE" : resolving ? "RESOLVING" : integration.state} />}>
        <Facts
          rows={[
            [t("Commit"), integration.aggregateCommit && <Commit id={integration.aggregateCommit} />],
            [t("Branch"), <code>{integration.branch}</code>],
            [t("Worktree"), integration.conflict && <Command line={integration.worktreePath} />],
            [t("Conflict"), integration.conflict && <Paths paths={integration.conflict.paths} />],
          ]}
        />
        {integration.lostByHand && <Notice tone="ask">{t("The commits that were added by hand, up to {commit}, were set aside.", { commit: integration.lostByHand.slice(0, 10) })}</Notice>}
        <Checks run={integration.checks} />
        {!integration.stale && graph.state !== "RUNNING" && <Problem error={integration.lastError} />}
      </Card>
    )
  );
}

function Drawing({ graph, plan }: { graph: Graph; plan?: Plan }): VNode {
  const conflicts = plan?.conflictDeferred.flatMap((decision) => decision.conflict ?? []) ?? [];
  const chosen = graph.subtasks.find((subtask) => subtask.id === route.value.params.subtask);
  return (
    <>
      <Dag graph={graph} conflicts={conflicts} chosen={chosen?.id} />
      {chosen && <Chosen graph={graph} subtask={chosen} conflict={conflicts.find((conflict) => conflict.subtaskId === chosen.id)} />}
      {graph.state === "PLAN_READY" && <Proposal graph={graph} plan={plan} />}
    </>
  );
}

export function Overview({ graph }: { graph: Graph }): VNode {
  // The plan is as large as the graph, so it is only asked for when it has something to add.
  const wanted = graph.state === "PLAN_READY" || graph.frontier.conflictDeferred.length > 0;
  const plan = useQuery<GraphPlanResult>(wanted ? ["graphs", graph.id, "plan"] : null, {}, concerning(graph.id)).data?.plan;
  const { run } = graph;
  return (
    <>
      {graph.overlaps?.map((overlap, i) => (
        <Notice key={i} tone="ask">
          <strong>{t("{names} have changed the same files", { names: list(overlap.subtaskIds) })}</strong>
          <Paths paths={overlap.paths} />
        </Notice>
      ))}
      {graph.subtasks.length > 0 ? <Drawing graph={graph} plan={plan} /> : <Empty icon="graph" title={t("There is no plan yet.")} />}
      <div class="columns">
        <div>
          <Card title={t("Goal")}>
            <Prose text={graph.goal ?? graph.parentTask.spec ?? graph.parentTask.title} />
            <Facts
              rows={[
                [t("Acceptance criteria"), items(graph.parentTask.acceptanceCriteria)],
                [t("Shared interfaces"), items(graph.parentTask.interfaces)],
                [t("Assumptions"), items(graph.parentTask.assumptions)],
                [t("Design"), graph.parentTask.design && <Prose text={graph.parentTask.design} />],
                [t("Starts from"), <Commit id={graph.baseCommit} />],
                [t("Reviewer"), run?.review === "agent" ? (run.reviewer ?? graph.parentTask.reviewer) : t("You")],
                [t("Most rounds"), run?.maxRounds],
                [t("Time limit"), run?.maxTime],
              ]}
            />
          </Card>
          {graph.duties && (
            <Table
              rows={graph.duties}
              id={(duty) => duty.id}
              columns={[
                { title: t("Role"), kind: "main", cell: (duty) => (duty.sessionId ? <a href={link(["sessions", duty.sessionId])}>{word(duty.id)}</a> : word(duty.id)) },
                { title: t("State"), cell: (duty) => <Badge state={duty.state} /> },
                { title: t("Agent"), cell: (duty) => duty.implementer },
                { title: t("Time"), cell: (duty) => <Elapsed from={duty.startedAt} to={duty.state === "RUNNING" ? undefined : (duty.finishedAt ?? duty.updatedAt)} /> },
              ]}
            />
          )}
        </div>
        <div>
          <ReleaseFacts release={graph.release} />
          <Integration graph={graph} />
          {graph.baseChecks && (
            <Card title={t("Checks of the base")} aside={<Commit id={graph.baseCommit} />}>
              <Checks run={graph.baseChecks} />
            </Card>
          )}
          <Reviews reviews={graph.reviewHistory.map((review) => ({ ...review, commit: review.aggregateCommit }))} />
        </div>
      </div>
    </>
  );
}
