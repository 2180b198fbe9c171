import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Workspace, WorkspaceListResult, WorkspaceResult } from "../api.gen";
import { Action } from "../kit/Action";
import { AgentField } from "../kit/AgentField";
import { Badge, isLive } from "../kit/Badge";
import { Field, Tick, type Values } from "../kit/Form";
import { Heading } from "../kit/Layout";
import { PagedList } from "../kit/PagedList";
import { Empty, Loaded, Notice, Problem } from "../kit/States";
import { Named, Table } from "../kit/Table";
import { Ago } from "../kit/Text";
import { act, type Failure } from "../state/api";
import { language } from "../state/preferences";
import { useQuery } from "../state/query";
import { isWorkspace } from "../state/repository";
import { go, link } from "../state/route";
import { Pane } from "../terminal/Pane";
import { t } from "../text/language";

type StartProps = { name: string; label: string; look?: "primary"; action: string; params: (values: Values) => object; children: ComponentChildren };

/** The override is offered only once the checkout has turned out to be in use, and by what. */
function Start({ action, params, children, ...button }: StartProps): VNode {
  const [taken, setTaken] = useState(false);
  const run = async (values: Values): Promise<void> => {
    try {
      // The page opens at once, since an agent may have a question before it is ready.
      const { workspace } = await act<WorkspaceResult>(action, { ...params(values), shareCheckout: Boolean(values.shareCheckout), sessionWaitMs: 0 });
      setTaken(false);
      go(["pairs", workspace.id]);
    } catch (thrown) {
      setTaken(taken || (thrown as Failure).code === "WORKTREE_CONFLICT");
      throw thrown;
    }
  };
  return (
    <Action {...button} run={run}>
      {children}
      {taken && <Tick name="shareCheckout" label={t("Share the checkout, although their edits may collide")} />}
    </Action>
  );
}

export function NewPair({ look }: { look?: "primary" }): VNode {
  return (
    <Start name="pair" label={t("New task")} look={look} action="workspace.create" params={({ title, planner, implementer }) => ({ title, planner, implementer, language: language.value })}>
      <p>{t("Two fresh terminals open in your checkout. You talk to the first agent, which clarifies, delegates and reviews. The second implements.")}</p>
      <Field label={t("Title (optional)")}>
        <input name="title" autoComplete="off" />
      </Field>
      <div class="fields">
        <AgentField name="planner" role="planner" />
        <AgentField name="implementer" role="implementer" />
      </div>
    </Start>
  );
}

function agentsOf(pair: Workspace): string {
  return pair.sessions.map((session) => session.agent).join(" + ");
}

export function Pairs(): VNode {
  const anyOpen = useQuery<WorkspaceListResult>(["workspace-tasks"]).data?.workspaces.some((pair) => pair.sessions.some(isLive));
  const empty = (
    <Empty icon="pair" title={t("No terminal pairs yet.")}>
      <p>{isWorkspace.value ? t("“New task” opens two agents side by side, for you to work with by hand.") : t("They are opened from the Workspace: coordinate-agents web")}</p>
    </Empty>
  );
  return (
    <>
      <Heading title={t("Terminal pairs")}>
        {anyOpen && (
          <Action name="close-all" label={t("Close all")} look="danger" run={() => act("workspace.close", { all: true })}>
            <p>{t("The agents of every pair are ended. Their edits stay in your checkout.")}</p>
          </Action>
        )}
        <NewPair look="primary" />
      </Heading>
      <PagedList path={["workspace-tasks"]} states={["STARTING", "RUNNING", "DEGRADED", "EXITED", "CLOSED", "ERROR"]} rows={(result: WorkspaceListResult) => result.workspaces} empty={empty}>
        {(pairs) => (
          <Table
            rows={pairs}
            id={(pair) => pair.id}
            columns={[
              { title: t("Terminal pair"), kind: "main", cell: (pair) => <Named href={link(["pairs", pair.id])} name={pair.title || pair.id} note={pair.id} /> },
              { title: t("Terminals"), cell: (pair) => <Badge state={pair.status} /> },
              { title: t("Agents"), kind: "minor", cell: agentsOf },
              { title: t("Created"), kind: "minor", cell: (pair) => <Ago time={pair.createdAt} /> },
            ]}
          />
        )}
      </PagedList>
    </>
  );
}

export function PairPage({ id }: { id: string }): VNode {
  return (
    <Loaded query={useQuery<WorkspaceResult>(["workspace-tasks", id])}>
      {({ workspace: pair }) => (
        <>
          <Heading title={pair.title || agentsOf(pair)} trail={[[t("Terminal pairs"), link(["pairs"])], [id, link(["pairs", id])]]} badge={<Badge state={pair.status} />}>
            <Start name="restart" label={t("Restart")} action="workspace.restart" params={() => ({ workspaceId: id })}>
              <p>{t("Both agents are replaced by fresh ones, with new conversations. Their edits stay in your checkout.")}</p>
            </Start>
            {pair.status !== "CLOSED" && pair.status !== "ERROR" && (
              <Action name="close" label={t("Close")} look="danger" run={() => act("workspace.close", { workspaceId: id })}>
                <p>{t("Both agents are ended. Their edits stay in your checkout.")}</p>
              </Action>
            )}
          </Heading>
          <Problem error={pair.error} />
          {pair.status === "STARTING" && <Notice tone="busy">{t("Each agent is told its role once it is ready. If one asks a question first, answer it in its terminal.")}</Notice>}
          <div class="pair">
            {pair.sessions.map((session) => (
              <Pane key={session.id} session={session} typing />
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}
