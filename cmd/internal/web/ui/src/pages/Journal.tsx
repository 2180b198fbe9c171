import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { eventTypes, type JournalEvent, type JournalTailResult } from "../api.gen";
import { Icon } from "../kit/Icon";
import { Heading } from "../kit/Layout";
import { Empty, Loaded } from "../kit/States";
import { Output } from "../kit/Text";
import { useQuery } from "../state/query";
import { adjust, at, link, route, workLink } from "../state/route";
import { dateTime, isDuty } from "../text/format";
import { t, word } from "../text/language";

const pageSize = 100;

function toneOfEvent(type: string): string {
  if (/FAILED|REFUSED|REJECTED|DISTRUSTED/.test(type)) {
    return "bad";
  }
  return /DONE|SUCCEEDED|APPROVED|LANDED|ACCEPTED/.test(type) ? "good" : "";
}

function Entry({ event }: { event: JournalEvent }): VNode {
  const [open, setOpen] = useState(false);
  const { sequence, taskId, subtaskId, sessionId, workspaceId } = event;
  const subject = [taskId ?? workspaceId, subtaskId && (isDuty(subtaskId) ? word(subtaskId) : subtaskId), event.agentId].filter(Boolean).join(" · ");
  const home = taskId ? ["tasks", taskId] : workspaceId ? ["pairs", workspaceId] : sessionId ? ["sessions", sessionId] : [];
  return (
    <details data-sequence={sequence} data-type={event.type} onToggle={(e) => setOpen(e.currentTarget.open)}>
      <summary>
        <span class="sequence number">{sequence}</span>
        <code class={`type ${toneOfEvent(event.type)}`}>{event.type}</code>
        <span class="subject">{subject || sessionId}</span>
        <span class="door">{event.actor.door}</span>
        <time dateTime={event.timestamp} title={dateTime(event.timestamp)}>
          {dateTime(event.timestamp, false)}
        </time>
      </summary>
      {open && (
        <div class="opened">
          <p class="links">
            <a href={link(home, { at: sequence })}>{t("Show things as they were then")}</a>
            {taskId && <a href={workLink(taskId, subtaskId)}>{taskId}</a>}
            {sessionId && <a href={link(["sessions", sessionId])}>{t("Session")}</a>}
          </p>
          <Output text={JSON.stringify(event, null, 2)} />
        </div>
      )}
    </details>
  );
}

/** The journal, newest first. It is kept to the given task or session, or else to whichever the reader names. */
export function Feed(own: { taskId?: string; sessionId?: string }): VNode {
  const { type = "", about = "", upTo = "" } = route.value.params;
  const [typed, setTyped] = useState(about);
  const named = about.trim();
  const filter = { taskId: named.startsWith("session") ? "" : named, sessionId: named.startsWith("session") ? named : "", ...own };
  // Each older page ends just before the page that it was reached from.
  const ends = upTo.split(",").filter(Boolean).map(Number);
  const end = ends.length ? Math.min(...ends, at.value ?? Infinity) : at.value;
  const query = useQuery<JournalTailResult>(["events"], { ...filter, type, limit: pageSize, at: end }, () => ends.length === 0);
  const oldest = query.data?.events[0]?.sequence ?? 0;
  return (
    <>
      <div class="filters" role="search">
        {!own.taskId && !own.sessionId && (
          <input type="search" name="about" value={typed} onInput={(e) => setTyped(e.currentTarget.value)} placeholder={t("A task's or session's ID, then Enter")} aria-label={t("A task's or session's ID, then Enter")} onChange={(e) => adjust({ about: e.currentTarget.value, upTo: "" })} />
        )}
        <select name="type" value={type} aria-label={t("Type")} onChange={(e) => adjust({ type: e.currentTarget.value, upTo: "" })}>
          <option value="">{t("Any type")}</option>
          {eventTypes.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <Loaded query={query}>
        {({ events }) =>
          events.length ? (
            <div class="feed">
              {events.toReversed().map((event) => (
                <Entry key={event.sequence} event={event} />
              ))}
            </div>
          ) : (
            <Empty icon="journal" title={type || named || upTo ? t("Nothing matches.") : t("No events yet")} />
          )
        }
      </Loaded>
      {(ends.length > 0 || query.data?.events.length === pageSize) && (
        <div class="pager">
          <button type="button" data-page="previous" disabled={ends.length === 0} onClick={() => adjust({ upTo: ends.slice(0, -1).join(",") })}>
            <Icon name="left" />
            {t("Newer")}
          </button>
          <button type="button" data-page="next" disabled={query.data?.events.length !== pageSize || oldest <= 1} onClick={() => query.stale || adjust({ upTo: [...ends, oldest - 1].join(",") })}>
            {t("Older")}
            <Icon name="right" />
          </button>
        </div>
      )}
    </>
  );
}

export function Journal(): VNode {
  return (
    <>
      <Heading title={t("Journal")} about={t("Everything that has happened, newest first. Every other page is worked out from this.")} />
      <Feed />
    </>
  );
}
