import type { VNode } from "preact";
import type { Graph, GraphListResult, Session, SessionListResult, Task, TaskListResult } from "../api.gen";
import { Badge, SessionBadge, toneOf } from "../kit/Badge";
import { Heading } from "../kit/Layout";
import { PagedList } from "../kit/PagedList";
import { Empty } from "../kit/States";
import { Named, Table } from "../kit/Table";
import { Ago, Command } from "../kit/Text";
import { link, workLink } from "../state/route";
import { purpose } from "../terminal/Pane";
import { t } from "../text/language";
import { NewGoal } from "./NewGoal";

function Progress({ graph: { frontier, subtasks } }: { graph: Graph }): VNode {
  return (
    <span class="progress">
      <span aria-hidden="true">
        {(["succeeded", "running", "failed"] as const).map((state) => (
          <span key={state} class={toneOf(state)} style={{ width: `${(100 * frontier[state].length) / (subtasks.length || 1)}%` }} />
        ))}
      </span>
      {`${frontier.succeeded.length}/${subtasks.length}`}
    </span>
  );
}

export function GraphTable({ graphs }: { graphs: Graph[] }): VNode {
  return (
    <Table
      rows={graphs}
      id={(graph) => graph.id}
      columns={[
        { title: t("Graph"), kind: "main", cell: (graph) => <Named href={link(["graphs", graph.id])} name={graph.parentTask.title} note={graph.id} /> },
        { title: t("State"), cell: (graph) => <Badge state={graph.release?.state === "LANDED" ? "LANDED" : graph.state} /> },
        { title: t("Subtasks"), kind: "minor", cell: (graph) => <Progress graph={graph} /> },
        { title: t("Updated"), kind: "minor", cell: (graph) => <Ago time={graph.updatedAt} /> },
      ]}
    />
  );
}

export function TaskTable({ tasks }: { tasks: Task[] }): VNode {
  return (
    <Table
      rows={tasks}
      id={(task) => task.id}
      columns={[
        { title: t("Task"), kind: "main", cell: (task) => <Named href={link(["tasks", task.id])} name={task.title} note={task.id} /> },
        { title: t("State"), cell: (task) => <Badge state={task.status} /> },
        { title: t("Agent"), kind: "minor", cell: (task) => task.implementer },
        { title: t("Updated"), kind: "minor", cell: (task) => <Ago time={task.updatedAt} /> },
      ]}
    />
  );
}

export function Graphs(): VNode {
  const empty = (
    <Empty icon="graph" title={t("No graphs yet.")}>
      <p>{t("A goal becomes a graph of subtasks, which agents work on side by side.")}</p>
      <Command line={'coordinate-agents run "add CSV export"'} />
    </Empty>
  );
  return (
    <>
      <Heading title={t("Graphs")}>
        <NewGoal />
      </Heading>
      <PagedList path={["graphs"]} states={["PLANNING", "PLAN_READY", "CREATED", "RUNNING", "REVIEWING", "APPROVED", "ERROR", "STOPPED"]} rows={(result: GraphListResult) => result.graphs} empty={empty}>
        {(graphs) => <GraphTable graphs={graphs} />}
      </PagedList>
    </>
  );
}

export function Tasks(): VNode {
  const states = ["CREATED", "SPEC_READY", "IMPLEMENTING", "WAITING_IMPLEMENTER", "REVIEWING", "CHANGES_REQUESTED", "APPROVED", "STOPPED", "ERROR"];
  const empty = (
    <Empty icon="task" title={t("No tasks yet.")}>
      <p>{t("A task is one piece of work for one agent.")}</p>
      <Command line={'coordinate-agents task create --title "Fix the login" --worktree'} />
    </Empty>
  );
  return (
    <>
      <Heading title={t("Tasks")} />
      <PagedList path={["tasks"]} states={states} rows={(result: TaskListResult) => result.tasks} empty={empty}>
        {(tasks) => <TaskTable tasks={tasks} />}
      </PagedList>
    </>
  );
}

export function Owner({ session: { taskId, subtaskId, workspaceId } }: { session: Session }): VNode | null {
  if (workspaceId) {
    return <a href={link(["pairs", workspaceId])}>{t("Terminal pair")}</a>;
  }
  return taskId ? <a href={workLink(taskId, subtaskId)}>{taskId}</a> : null;
}

export function Sessions(): VNode {
  const empty = (
    <Empty icon="terminal" title={t("No sessions yet.")}>
      <p>{t("Each agent that is started gets a terminal, which you can watch here.")}</p>
    </Empty>
  );
  return (
    <>
      <Heading title={t("Sessions")} />
      <PagedList path={["sessions"]} states={["starting", "running", "busy", "idle", "exited", "failed"]} rows={(result: SessionListResult) => result.sessions} empty={empty}>
        {(sessions) => (
          <Table
            rows={sessions}
            id={(session) => session.id ?? ""}
            columns={[
              { title: t("Session"), kind: "main", cell: (session) => <Named href={link(["sessions", session.id ?? ""])} name={[session.agent, purpose(session)].filter(Boolean).join(" · ")} note={session.id} /> },
              { title: t("State"), cell: (session) => <SessionBadge session={session} /> },
              { title: t("Works for"), kind: "minor", cell: (session) => <Owner session={session} /> },
              { title: t("Started"), kind: "minor", cell: (session) => <Ago time={session.createdAt} /> },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}
