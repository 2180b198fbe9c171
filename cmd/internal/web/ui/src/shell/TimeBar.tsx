import type { VNode } from "preact";
import type { JournalTailResult } from "../api.gen";
import { Icon } from "../kit/Icon";
import { connection } from "../state/live";
import { useQuery } from "../state/query";
import { lastSequence } from "../state/repository";
import { adjust, at } from "../state/route";
import { dateTime } from "../text/format";
import { t } from "../text/language";

function Moment(): VNode {
  const event = useQuery<JournalTailResult>(["events"], { limit: 1 }).data?.events[0];
  return <small>{event && `${dateTime(event.timestamp)} · ${event.type}`}</small>;
}

/** The slider that takes every page to any event. Its right end is the present. */
export function TimeBar(): VNode {
  const last = lastSequence.value;
  const shown = Math.min(at.value ?? last, last);
  const past = at.value !== undefined;
  const move = (to: number): void => adjust({ at: to >= last ? undefined : Math.max(1, to) });
  const backToNow = (): void => {
    move(last);
    document.querySelector<HTMLElement>(".timebar input")?.focus();
  };
  return (
    <footer class="timebar">
      <button type="button" class="plain" data-step="back" aria-label={t("One event back")} title={t("One event back")} disabled={shown <= 1} onClick={() => move(shown - 1)}>
        <Icon name="left" />
      </button>
      <input type="range" name="at" min={Math.min(1, last - 1)} max={last} value={shown} disabled={last <= 1} aria-label={t("Show every page as of an event")} onInput={(e) => move(e.currentTarget.valueAsNumber)} />
      <button type="button" class="plain" data-step="on" aria-label={t("One event on")} title={t("One event on")} disabled={!past} onClick={() => move(shown + 1)}>
        <Icon name="right" />
      </button>
      <div class="moment">
        <span class="number">{last ? t("Event {n} of {total}", { n: shown, total: last }) : t("No events yet")}</span>
        {past && <Moment />}
      </div>
      {past ? (
        <button type="button" class="primary now" data-step="now" onClick={backToNow}>
          {t("Back to now")}
        </button>
      ) : (
        <span class="now">
          <span class={`badge ${connection.value === "live" ? "good" : "bad"}`}>{connection.value === "live" ? t("Live") : t("Offline")}</span>
        </span>
      )}
    </footer>
  );
}
