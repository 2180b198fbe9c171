import type { VNode } from "preact";
import type { AttentionResult, GraphListResult, StatusResult, TaskListResult } from "../api.gen";
import { toneOf } from "../kit/Badge";
import { Heading } from "../kit/Layout";
import { Empty, Loaded, Notice } from "../kit/States";
import { Command } from "../kit/Text";
import { type Query, useQuery } from "../state/query";
import { link } from "../state/route";
import { Wall } from "../terminal/Pane";
import { t } from "../text/language";
import { AttentionList } from "../work/Attention";
import { GraphTable, TaskTable } from "./Lists";
import { NewGoal } from "./NewGoal";
import { NewPair } from "./Pairs";

const latestShown = 5;
const terminalsShown = 12;

function Section({ title, more }: { title: string; more: string }): VNode {
  return (
    <h2 class="section">
      {title}
      <a href={link([more])}>{t("See all")}</a>
    </h2>
  );
}

function Working(): VNode | null {
  const status = useQuery<StatusResult>(["status"]).data;
  // An agent may be quiet while it works, and one that is only kept for rework is not at work.
  const assigned = new Set([
    ...(status?.tasks ?? []).filter((task) => toneOf(task.status) === "busy"),
    ...(status?.graphs ?? []).flatMap((graph) => [...graph.subtasks, ...(graph.duties ?? [])]).filter((work) => work.state === "RUNNING"),
  ].map((work) => work.sessionId));
  const working = (status?.sessions ?? []).filter((session) => session.state === "busy" || assigned.has(session.id)).slice(0, terminalsShown);
  return working.length ? (
    <>
      <Section title={t("At work")} more="sessions" />
      <Wall sessions={working} />
    </>
  ) : null;
}

export function Home({ attention }: { attention: Query<AttentionResult> }): VNode {
  const graphs = useQuery<GraphListResult>(["graphs"], { limit: latestShown }).data?.graphs;
  const tasks = useQuery<TaskListResult>(["tasks"], { limit: latestShown }).data?.tasks;
  const calm =
    graphs?.length === 0 && tasks?.length === 0 ? (
      <Empty icon="graph" title={t("No work yet.")}>
        <p>{t("Say what you want done, and watch the agents plan, implement and review it here.")}</p>
        <Command line={'coordinate-agents run "add CSV export"'} />
      </Empty>
    ) : (
      <Notice tone="good">{t("Nothing needs you.")}</Notice>
    );
  return (
    <>
      <Heading title={t("Needs you")}>
        <NewPair />
        <NewGoal />
      </Heading>
      <Loaded query={attention}>
        {({ attention: items, warnings }) => (
          <>
            {warnings.map((warning) => (
              <Notice key={warning} tone="ask">
                {warning}
              </Notice>
            ))}
            {items.length ? <AttentionList items={items} /> : calm}
          </>
        )}
      </Loaded>
      <Working />
      {graphs?.[0] && (
        <>
          <Section title={t("Graphs")} more="graphs" />
          <GraphTable graphs={graphs} />
        </>
      )}
      {tasks?.[0] && (
        <>
          <Section title={t("Tasks")} more="tasks" />
          <TaskTable tasks={tasks} />
        </>
      )}
    </>
  );
}
