import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Session, SessionReadResult } from "../api.gen";
import { isLive, SessionBadge } from "../kit/Badge";
import { Loaded } from "../kit/States";
import { useQuery } from "../state/query";
import { canAct, isAfar } from "../state/repository";
import { at, link } from "../state/route";
import { isDuty } from "../text/format";
import { t, word } from "../text/language";
import { connect, type TerminalState } from "./connect";

/** Why a session has no output to show. */
export function noOutput(logGone?: boolean): string {
  return logGone ? t("This session's log was removed to free disk space. Its events remain.") : t("Nothing had been printed.");
}

function Screen({ id, typing }: { id: string; typing: boolean }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<TerminalState>({ phase: "connecting" });
  useEffect(() => (box.current ? connect(box.current, id, typing, setState) : undefined), [id, typing]);
  return (
    <div class={typing ? "screen typing" : "screen"} data-phase={state.phase}>
      <div ref={box} class="box" />
      {state.phase === "connecting" && <p class="veil">{state.error?.message ?? t("Connecting…")}</p>}
      {state.logGone && <p class="veil">{noOutput(true)}</p>}
    </div>
  );
}

function PastScreen({ id }: { id: string }): VNode {
  const query = useQuery<SessionReadResult>(["sessions", id, "output"], { screen: true });
  return (
    <div class="screen">
      <Loaded query={query}>{({ output, logGone }) => <pre tabIndex={0}>{output || noOutput(logGone)}</pre>}</Loaded>
    </div>
  );
}

function Contents({ session, typing }: { session: Session; typing: boolean }): VNode {
  const id = session.id ?? "";
  if (isAfar.value) {
    return <p class="screen waiting">{t("Terminals and diffs are only on the coordinator's machine.")}</p>;
  }
  if (at.value !== undefined) {
    return <PastScreen id={id} />;
  }
  return session.pid === null && isLive(session) ? <p class="screen waiting">{t("Starting…")}</p> : <Screen id={id} typing={typing} />;
}

/** What a session works on, in a few words. */
export function purpose(session: Session): string {
  return session.subtaskId && !isDuty(session.subtaskId) ? session.subtaskId : [session.role && word(session.role), session.taskId].filter(Boolean).join(" · ");
}

/** A session's terminal under a line that names it. The children are buttons for that line. */
export function Pane({ session, typing, children }: { session: Session; typing?: boolean; children?: ComponentChildren }): VNode {
  const id = session.id ?? "";
  const takesKeys = Boolean(typing) && canAct.value && isLive(session);
  return (
    <section class="pane" data-session={id} data-role={session.role} aria-label={`${session.agent} ${purpose(session)}`}>
      <header>
        <a href={link(["sessions", id])}>{session.agent}</a>
        <span class="purpose">{purpose(session)}</span>
        <SessionBadge session={session} />
        {children}
      </header>
      <Contents session={session} typing={takesKeys} />
      {takesKeys && (
        <footer class="leave" tabIndex={-1}>
          {t("Keys go to the agent. F6 leaves the terminal.")}
        </footer>
      )}
    </section>
  );
}

/** Several terminals to watch at once. */
export function Wall({ sessions }: { sessions: Session[] }): VNode {
  return (
    <div class="wall">
      {sessions.map((session) => (
        <Pane key={session.id} session={session} />
      ))}
    </div>
  );
}
