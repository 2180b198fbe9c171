import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Session, SessionReadResult } from "../api.gen";
import { Action } from "../kit/Action";
import { isLive, SessionBadge } from "../kit/Badge";
import { Card, Facts, Heading, Tabs } from "../kit/Layout";
import { Loaded, Notice } from "../kit/States";
import { Ago } from "../kit/Text";
import { act } from "../state/api";
import { useQuery } from "../state/query";
import { link } from "../state/route";
import { Console, SessionById } from "../terminal/Console";
import { noOutput, purpose } from "../terminal/Pane";
import { commandLine } from "../text/format";
import { t } from "../text/language";
import { Feed } from "./Journal";
import { Owner } from "./Lists";

/** What has scrolled off the screen, a page at a time. With no cursor it is the latest page. */
function Log({ id }: { id: string }): VNode {
  const [cursor, setCursor] = useState<number | undefined>(undefined);
  const query = useQuery<SessionReadResult>(["sessions", id, "output"], { cursor, maxLines: 200 }, (event) => event.sessionId === id);
  const buttons = (
    <div class="actions">
      <button type="button" onClick={() => setCursor(0)}>
        {t("From the start")}
      </button>
      <button type="button" disabled={cursor === undefined || !query.data?.more} onClick={() => setCursor(query.data?.nextCursor)}>
        {t("Next")}
      </button>
      <button type="button" onClick={() => (cursor === undefined ? query.retry() : setCursor(undefined))}>
        {t("Latest")}
      </button>
    </div>
  );
  return (
    <Card title={t("Output as plain text")} aside={buttons}>
      <Loaded query={query}>{({ output, logGone }) => <pre class="prose">{output || noOutput(logGone)}</pre>}</Loaded>
    </Card>
  );
}

function Details({ session }: { session: Session }): VNode {
  return (
    <Card title={t("Facts")}>
      <Facts
        rows={[
          [t("Works for"), (session.taskId ?? session.workspaceId) && <Owner session={session} />],
          [t("Worker"), session.worker],
          [t("Command"), !session.worker && <code>{commandLine([session.resolvedCommand || session.command, ...session.args])}</code>],
          [t("Directory"), !session.worker && <code>{session.cwd}</code>],
          [t("Process"), session.pid],
          [t("Started"), <Ago time={session.createdAt} />],
          [t("Exit code"), session.exitCode?.toString()],
          [t("Signal"), session.signal],
        ]}
      />
    </Card>
  );
}

export function SessionPage({ id, tab }: { id: string; tab: string }): VNode {
  return (
    <SessionById id={id}>
      {(session) => (
        <>
          <Heading title={[session.agent, purpose(session)].filter(Boolean).join(" · ")} trail={[[t("Sessions"), link(["sessions"])], [id, link(["sessions", id])]]} badge={<SessionBadge session={session} />}>
            {isLive(session) && (
              <Action name="close-session" label={t("End the session")} look="danger" run={() => act("session.close", { sessionId: id })}>
                <p>{t("The agent and every process that it started are ended. Its files stay.")}</p>
              </Action>
            )}
          </Heading>
          {session.error && <Notice tone="bad">{session.error}</Notice>}
          <Tabs base={["sessions", id]} current={tab} tabs={[["", t("Terminal")], ["log", t("Log")], ["events", t("Events")]]} />
          {tab === "log" && <Log id={id} />}
          {tab === "events" && <Feed sessionId={id} />}
          {tab === "" && (
            <>
              <Console session={session} />
              <Details session={session} />
            </>
          )}
        </>
      )}
    </SessionById>
  );
}
