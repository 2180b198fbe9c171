import type { VNode } from "preact";
import type { Graph, GraphStatusResult, Session, SessionListResult } from "../api.gen";
import { Changes } from "../diff/Changes";
import { Badge, isLive } from "../kit/Badge";
import { Heading, Tabs } from "../kit/Layout";
import { Empty, Loaded } from "../kit/States";
import { Feed } from "../pages/Journal";
import { concerning, useQuery } from "../state/query";
import { link } from "../state/route";
import { Wall } from "../terminal/Pane";
import { t } from "../text/language";
import { Questions } from "../work/Attention";
import { Caveats } from "../work/Checks";
import { Report } from "../work/Report";
import { GraphActions, inConflict } from "./GraphActions";
import { Overview } from "./Overview";
import { Timeline } from "./Timeline";

const terminalsMax = 32;

export function useGraph(id: string): ReturnType<typeof useQuery<GraphStatusResult>> {
  return useQuery<GraphStatusResult>(["graphs", id], { events: 0 }, concerning(id));
}

/** The agents that are at work come first, and those that have ended only when no others are left. */
function Terminals({ graph: { id: taskId, frontier } }: { graph: Graph }): VNode {
  const rank = (session: Session): number => (session.state === "idle" && !frontier.running.includes(session.subtaskId ?? "") ? 1 : 0);
  const query = useQuery<SessionListResult>(["sessions"], { search: taskId, limit: 2 * terminalsMax }, concerning(taskId));
  return (
    <Loaded query={query}>
      {(result) => {
        const own = result.sessions.filter((session) => session.taskId === taskId);
        const shown = (own.some(isLive) ? own.filter(isLive) : own).toReversed().sort((a, b) => rank(a) - rank(b)).slice(0, terminalsMax);
        return shown.length ? <Wall sessions={shown} /> : <Empty icon="terminal" title={t("No agent has started on this yet.")} />;
      }}
    </Loaded>
  );
}

function Integrated({ graph }: { graph: Graph }): VNode {
  const started = graph.subtasks.filter((subtask) => subtask.baseCommit && subtask.startedAt);
  // Once a run has come to rest, a person may overrule its reviewer.
  const due = graph.state === "REVIEWING" && (!graph.review || (graph.review.reviewer && !graph.run?.active));
  const unready = (
    <Empty icon="graph" title={t("The subtasks' work is not integrated yet.")}>
      <p class="links">
        {started.map(({ id }) => (
          <a key={id} href={link(["graphs", graph.id, "subtasks", id, "changes"])}>
            {id}
          </a>
        ))}
      </p>
    </Empty>
  );
  if (!graph.integration?.aggregateCommit || graph.integration.stale) {
    return unready;
  }
  const review = { taskId: graph.id, subtaskIds: graph.subtasks.map(({ id }) => id), approvable: true, overrules: graph.review?.decision === "CHANGES_REQUESTED", commit: graph.integration.aggregateCommit };
  return <Changes graph taskId={graph.id} unready={unready} review={due ? review : undefined} />;
}

function Tab({ graph, tab }: { graph: Graph; tab: string }): VNode {
  switch (tab) {
    case "timeline":
      return <Timeline taskId={graph.id} />;
    case "changes":
      return <Integrated graph={graph} />;
    case "terminals":
      return <Terminals graph={graph} />;
    case "report":
      return <Report taskId={graph.id} />;
    case "events":
      return <Feed taskId={graph.id} />;
    default:
      return <Overview graph={graph} />;
  }
}

function standing(graph: Graph): string | null {
  const { run, state, reason } = graph;
  if (inConflict(graph)) {
    return t("The subtasks' work conflicts. Resolve and “git add” it in the integration's worktree, or give it to an agent.");
  }
  return !run?.active && run?.stop?.code === "MAX_ROUNDS_REACHED" && !["APPROVED", "STOPPED"].includes(state) ? run.stop.reason : reason;
}

export function GraphPage({ id, tab }: { id: string; tab: string }): VNode {
  return (
    <Loaded query={useGraph(id)}>
      {({ graph }) => (
        <>
          <Heading title={graph.parentTask.title} trail={[[t("Graphs"), link(["graphs"])], [id, link(["graphs", id])]]} badge={<Badge state={graph.release?.state === "LANDED" ? "LANDED" : graph.state} />} about={standing(graph)}>
            <GraphActions graph={graph} />
          </Heading>
          <Caveats of={graph} />
          <Questions taskId={id} />
          <Tabs base={["graphs", id]} current={tab} tabs={[["", t("Graph")], ["timeline", t("Timeline")], ["changes", t("Changes")], ["terminals", t("Terminals")], ["report", t("Report")], ["events", t("Events")]]} />
          <Tab graph={graph} tab={tab} />
        </>
      )}
    </Loaded>
  );
}
