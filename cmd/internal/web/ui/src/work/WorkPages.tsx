// The pages of a single task and of a subtask, which share most of what they show.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Subtask, Task, TaskResult } from "../api.gen";
import { Changes, NotStarted } from "../diff/Changes";
import { SubtaskActions } from "../graph/GraphActions";
import { useGraph } from "../graph/GraphPage";
import { writeIntent } from "../graph/Overview";
import { besideAgent, why } from "../graph/why";
import { Badge, isRunning } from "../kit/Badge";
import { Card, Facts, Heading, Tabs } from "../kit/Layout";
import { Empty, Loaded, Problem } from "../kit/States";
import { Ago, Commit, Elapsed, Prose } from "../kit/Text";
import { Feed } from "../pages/Journal";
import { concerning, useQuery } from "../state/query";
import { link, route, workLink } from "../state/route";
import { Console, SessionById } from "../terminal/Console";
import { t } from "../text/language";
import { Questions } from "./Attention";
import { Caveats } from "./Checks";
import { ReleaseFacts } from "./Release";
import { Report } from "./Report";
import { Reviews } from "./Reviews";
import { Rounds, Scope } from "./Rounds";
import { TaskActions } from "./WorkActions";

function Summary({ work, reviews, children }: { work: Task | Subtask; reviews: VNode; children?: ComponentChildren }): VNode {
  const running = isRunning(work);
  const dependencies = "dependsOn" in work ? work.dependsOn.map((id) => <a key={id} href={workLink(work.parentTaskId, id)}>{id}</a>) : [];
  return (
    <>
      <Problem error={work.lastError} />
      <div class="columns wide">
        <div>
          <Card title={t("Spec")}>{work.spec ? <Prose text={work.spec} /> : <p class="faint">{t("There is no spec yet.")}</p>}</Card>
          <Rounds evidence={work.evidence} />
          {reviews}
        </div>
        <div>
          <Card title={t("Facts")}>
            <Facts
              rows={[
                [t("Agent"), work.implementer],
                [t("Worker"), work.dispatch?.worker],
                [t("Round"), work.round],
                [t("Depends on"), dependencies.length > 0 && <span class="links">{dependencies}</span>],
                [t("Time"), work.startedAt && <Elapsed from={work.startedAt} to={running ? undefined : (work.finishedAt ?? work.updatedAt)} />],
                [t("Time limit"), work.timeLimit],
                [t("Starts from"), work.baseCommit && <Commit id={work.baseCommit} />],
                [t("Commit"), work.implementationCommit && <Commit id={work.implementationCommit} />],
                [t("Branch"), work.branch && <code>{work.branch}</code>],
                [t("Worktree"), work.worktreeRemoved ? t("Removed") : work.worktreePath && <code>{work.worktreePath}</code>],
                [t("Saved work"), work.savedRef && <code>{work.savedRef}</code>],
                [t("Stopped because"), work.stopReason],
                [t("Created"), <Ago time={work.createdAt} />],
              ]}
            />
          </Card>
          {children}
        </div>
      </div>
    </>
  );
}

function Terminal({ work }: { work: Task | Subtask }): VNode {
  const starting = <Empty icon="terminal" title={t("Starting…")} />;
  if (work.sessionId) {
    return <SessionById id={work.sessionId} early={starting}>{(session) => <Console session={session} />}</SessionById>;
  }
  // The session that a dispatch names exists only once the worktree is ready, and never if that fails.
  return isRunning(work) && work.dispatch?.sessionId ? starting : <NotStarted />;
}

/** Tasks and graphs share their IDs, so a link need not know which it names. */
function ToGraph(): null {
  useEffect(() => location.replace(link(["graphs", ...route.value.path.slice(1)], route.value.params)), []);
  return null;
}

function TaskTab({ task, tab }: { task: Task; tab: string }): VNode {
  const approvable = task.status === "REVIEWING";
  const due = approvable || (task.status === "ERROR" && task.lastError?.code === "CHECK_FAILED");
  const review = { taskId: task.id, approvable, commit: approvable ? task.implementationCommit : undefined };
  switch (tab) {
    case "changes":
      return task.baseCommit || task.evidence[0] ? <Changes taskId={task.id} unready={<NotStarted />} review={due ? review : undefined} /> : <NotStarted />;
    case "terminal":
      return <Terminal work={task} />;
    case "report":
      return <Report taskId={task.id} />;
    case "events":
      return <Feed taskId={task.id} />;
    default:
      return (
        <Summary work={task} reviews={<Reviews reviews={(task.reviewHistory ?? []).map((review) => ({ ...review, commit: review.implementationCommit }))} />}>
          <ReleaseFacts release={task.release} />
        </Summary>
      );
  }
}

export function TaskPage({ id, tab }: { id: string; tab: string }): VNode {
  return (
    <Loaded query={useQuery<Partial<TaskResult>>(["tasks", id], { events: 0 }, concerning(id))}>
      {({ task, graph }) =>
        graph || !task ? (
          <ToGraph />
        ) : (
          <>
            <Heading title={task.title} trail={[[t("Tasks"), link(["tasks"])], [id, link(["tasks", id])]]} badge={<Badge state={task.status} />} about={isRunning(task) ? besideAgent(task) : ""}>
              <TaskActions task={task} />
            </Heading>
            <Caveats of={task} />
            {tab !== "terminal" && <Questions taskId={id} />}
            <Tabs base={["tasks", id]} current={tab} tabs={[["", t("Overview")], ["changes", t("Changes")], ["terminal", t("Terminal")], ["report", t("Report")], ["events", t("Events")]]} />
            <TaskTab task={task} tab={tab} />
          </>
        )
      }
    </Loaded>
  );
}

export function SubtaskPage({ taskId, id, tab }: { taskId: string; id: string; tab: string }): VNode {
  return (
    <Loaded query={useGraph(taskId)}>
      {({ graph }) => {
        const subtask = graph.subtasks.find((found) => found.id === id);
        if (!subtask) {
          return (
            <Empty icon="graph" title={t("The graph has no subtask {id}.", { id })}>
              <a href={link(["graphs", taskId])}>{taskId}</a>
            </Empty>
          );
        }
        const reviews = graph.reviewHistory.filter(({ subtaskIds }) => subtaskIds.length === 0 || subtaskIds.includes(id));
        return (
          <>
            <Heading title={subtask.title || id} trail={[[t("Graphs"), link(["graphs"])], [taskId, link(["graphs", taskId])], [id, workLink(taskId, id)]]} badge={<Badge state={subtask.state} />} about={subtask.lastError ? "" : why(graph, subtask)}>
              <SubtaskActions subtask={subtask} />
            </Heading>
            {tab !== "terminal" && <Questions taskId={taskId} subtaskId={id} />}
            <Tabs base={["graphs", taskId, "subtasks", id]} current={tab} tabs={[["", t("Overview")], ["changes", t("Changes")], ["terminal", t("Terminal")]]} />
            {tab === "changes" && <Changes graph taskId={taskId} subtaskId={id} unready={<NotStarted />} />}
            {tab === "terminal" && <Terminal work={subtask} />}
            {tab === "" && (
              <Summary work={subtask} reviews={<Reviews reviews={reviews.map((review) => ({ ...review, commit: review.aggregateCommit }))} />}>
                <Scope audit={subtask.scopeAudit} intent={writeIntent(graph, id)} />
              </Summary>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
