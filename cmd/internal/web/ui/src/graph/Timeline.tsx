import type { VNode } from "preact";
import type { Span, TimelineResult } from "../api.gen";
import { Empty, Loaded } from "../kit/States";
import { concerning, useQuery } from "../state/query";
import { now } from "../state/repository";
import { workLink } from "../state/route";
import { duration, isDuty } from "../text/format";
import { t, word } from "../text/language";

const marks = [0, 0.25, 0.5, 0.75, 1];

/** A wait for a person can last a night, beside which the work would be a sliver. */
const pauseMsMin = 10_000;

/** Places each span on a scale that leaves out the long stretches in which nothing ran. */
function withoutPauses(spans: Span[], endOf: (span: Span) => number): { offsets: Map<Span, number>; total: number; paused: number } {
  const start = Date.parse(spans[0]?.startedAt ?? "");
  const offsets = new Map<Span, number>();
  let [reached, paused] = [start, 0];
  for (const span of spans) {
    const began = Date.parse(span.startedAt);
    paused += began - reached > pauseMsMin ? began - reached : 0;
    reached = Math.max(reached, endOf(span));
    offsets.set(span, began - start - paused);
  }
  return { offsets, total: Math.max(1, reached - start - paused), paused };
}

function Chart({ timeline }: { timeline: TimelineResult }): VNode {
  const { spans, criticalPath, taskId } = timeline;
  const endOf = (span: Span): number => (span.endedAt ? Date.parse(span.endedAt) : Math.max(now.value, Date.parse(timeline.now)));
  const { offsets, total, paused } = withoutPauses(spans, endOf);
  const share = (ms: number): string => `${(100 * ms) / total}%`;
  const rows = new Map<string, Span[]>();
  spans.forEach((span) => rows.set(span.subtaskId, [...(rows.get(span.subtaskId) ?? []), span]));
  return (
    <section class="card timeline">
      <header>
        <h2>{t("Critical path: {time} of {total}", { time: duration(timeline.criticalPathMs), total: duration(total) })}</h2>
        <span class="legend critical">{t("On the critical path")}</span>
        <span class="legend agent">{word("agent")}</span>
        <span class="legend checks">{word("checks")}</span>
        <span class="legend failed">{word("failed")}</span>
      </header>
      <div class="body">
        <div class="row scale" aria-hidden="true">
          <span />
          <div>
            {marks.map((mark) => (
              <span key={mark}>{duration(total * mark)}</span>
            ))}
          </div>
          <span />
        </div>
        {[...rows].map(([id, own]) => (
          <div key={id} class="row" data-subtask={id} data-critical={criticalPath.includes(id)}>
            {isDuty(id) ? <span class="faint">{word(id)}</span> : <a href={workLink(taskId, id)}>{id}</a>}
            <div class="track">
              {own.map((span, i) => {
                const ms = endOf(span) - Date.parse(span.startedAt);
                const label = [word(span.kind), span.round && t("round {n}", { n: span.round }), duration(ms), word(span.outcome ?? "running")].filter(Boolean).join(" · ");
                return <span key={i} role="img" class={`span ${span.kind} ${span.outcome ?? "open"}`} style={{ left: share(offsets.get(span) ?? 0), width: share(ms) }} title={label} aria-label={label} />;
              })}
            </div>
            <span class="number">{duration(own.reduce((sum, span) => sum + endOf(span) - Date.parse(span.startedAt), 0))}</span>
          </div>
        ))}
        {paused > 0 && <small>{t("Left out: {time} in which nothing ran.", { time: duration(paused) })}</small>}
      </div>
    </section>
  );
}

export function Timeline({ taskId }: { taskId: string }): VNode {
  const query = useQuery<TimelineResult>(["graphs", taskId, "timeline"], {}, concerning(taskId));
  return <Loaded query={query}>{(timeline) => (timeline.spans.length ? <Chart timeline={timeline} /> : <Empty icon="graph" title={t("No agent has started on this yet.")} />)}</Loaded>;
}
