import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Graph, IntentConflict, Subtask } from "../api.gen";
import { Badge, toneOf } from "../kit/Badge";
import { Icon } from "../kit/Icon";
import { Elapsed } from "../kit/Text";
import { adjust } from "../state/route";
import { t } from "../text/language";
import { clashPath, draw, node, type Point } from "./layout";
import { why } from "./why";

const zoomMin = 0.05;
/** A graph opens no smaller than this, so that it can be read. */
const zoomReadable = 0.6;
const zoomStep = 1.25;

type NodeProps = { subtask: Subtask; corner?: Point; note: string; next: boolean; chosen: boolean };

function Node({ subtask, corner, note, next, chosen }: NodeProps): VNode {
  const state = subtask.needsInput ? "NEEDS_INPUT" : subtask.state;
  const title = subtask.title && subtask.title !== subtask.id ? subtask.title : subtask.spec;
  return (
    <button
      type="button"
      class={`node ${toneOf(state)}`}
      style={{ left: `${corner?.x}px`, top: `${corner?.y}px`, width: `${node.width}px`, height: `${node.height}px` }}
      data-subtask={subtask.id}
      data-state={subtask.state}
      data-frontier={next}
      data-drift={subtask.state === "SUCCEEDED" && subtask.scopeAudit?.drift}
      aria-pressed={chosen}
      title={[subtask.id, note].filter(Boolean).join(": ")}
      onClick={() => adjust({ subtask: chosen ? "" : subtask.id })}
    >
      <span>
        <strong>{subtask.id}</strong>
        <Badge state={state} />
      </span>
      <span class="title">{title.slice(0, 100)}</span>
      <small>
        {note || (
          <>
            {[subtask.implementer, subtask.dispatch?.worker].filter(Boolean).join(" @ ")}
            {subtask.round > 1 && ` · ${t("round {n}", { n: subtask.round })}`}
            {subtask.startedAt && " · "}
            <Elapsed from={subtask.startedAt} to={subtask.state === "RUNNING" ? undefined : (subtask.finishedAt ?? subtask.updatedAt)} />
          </>
        )}
      </small>
    </button>
  );
}

/** Dragging the background with the mouse scrolls it. */
function drag(e: PointerEvent): void {
  if (e.buttons === 1 && e.pointerType === "mouse") {
    (e.currentTarget as Element).scrollBy(-e.movementX, -e.movementY);
  }
}

export function Dag({ graph, conflicts, chosen }: { graph: Graph; conflicts: IntentConflict[]; chosen?: string }): VNode {
  const { subtasks, frontier } = graph;
  const drawing = useMemo(() => draw(subtasks), [subtasks.map(({ id, dependsOn }) => `${id} ${dependsOn}`).join("\n")]);
  const view = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const fitting = (): number => Math.min(1, ((view.current?.clientWidth ?? 0) - 1) / drawing.width, (innerHeight * 0.6) / drawing.height);
  useLayoutEffect(() => {
    const opening = Math.max(zoomReadable, fitting());
    setZoom(opening);
    // A large graph opens where the work is.
    const corner = drawing.corners.get(chosen ?? [...frontier.failed, ...frontier.running, ...frontier.ready][0] ?? subtasks[0]?.id ?? "");
    const frame = requestAnimationFrame(() => corner && view.current?.scrollTo(corner.x * opening - view.current.clientWidth / 3, corner.y * opening - view.current.clientHeight / 3));
    return () => cancelAnimationFrame(frame);
  }, [drawing]);
  const done = new Set(frontier.succeeded);
  const clashes = [...conflicts.map((conflict) => [conflict.subtaskId, conflict.otherSubtaskId]), ...(graph.overlaps ?? []).map((overlap) => overlap.subtaskIds)];
  return (
    <div class="dag">
      <div class="view" ref={view} onPointerMove={drag}>
        <div class="sheet" style={{ width: `${drawing.width * zoom}px`, height: `${drawing.height * zoom}px` }}>
          <div style={{ transform: `scale(${zoom})` }}>
            <svg width={drawing.width} height={drawing.height} aria-hidden="true">
              <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto">
                <path d="M0 0 8 4 0 8z" />
              </marker>
              {drawing.edges.map(({ from, to, path }) => (
                <path key={`${from} ${to}`} d={path} class={`edge ${done.has(from) ? "met" : ""} ${from === chosen || to === chosen ? "chosen" : ""}`} marker-end="url(#arrow)" />
              ))}
              {clashes.map(([one = "", other = ""], i) => (
                <path key={i} d={clashPath(drawing, one, other)} class="clash" />
              ))}
            </svg>
            {subtasks.map((subtask) => (
              <Node
                key={subtask.id}
                subtask={subtask}
                corner={drawing.corners.get(subtask.id)}
                note={why(graph, subtask, conflicts.find((conflict) => conflict.subtaskId === subtask.id))}
                next={frontier.eligible.includes(subtask.id)}
                chosen={subtask.id === chosen}
              />
            ))}
          </div>
        </div>
      </div>
      <footer>
        <span class="legend frontier">{t("Frontier: starts next")}</span>
        <span class="legend clash">{t("Write conflict")}</span>
        <span class="faint">{t("{n} of {total} slots in use", { n: frontier.runningCount, total: frontier.maxConcurrency })}</span>
        <button type="button" class="plain" aria-label={t("Zoom out")} title={t("Zoom out")} onClick={() => setZoom(Math.max(zoomMin, zoom / zoomStep))}>
          <Icon name="minus" />
        </button>
        <button type="button" class="plain" onClick={() => setZoom(Math.max(zoomMin, fitting()))}>
          {t("Fit")}
        </button>
        <button type="button" class="plain" aria-label={t("Zoom in")} title={t("Zoom in")} onClick={() => setZoom(Math.min(zoomStep, zoom * zoomStep))}>
          <Icon name="plus" />
        </button>
      </footer>
    </div>
  );
}
