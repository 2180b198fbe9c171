import type { VNode } from "preact";
import type { Session, Subtask, Task } from "../api.gen";
import { word } from "../text/language";

export type Tone = "good" | "busy" | "ask" | "bad" | "ready" | "quiet";

const states: Record<Exclude<Tone, "quiet">, string[]> = {
  good: ["SUCCEEDED", "APPROVED", "REVIEW_APPROVED", "PASSED", "LANDED", "DONE", "AUTHORIZED", "ACTIVE"],
  busy: ["RUNNING", "IMPLEMENTING", "WAITING_IMPLEMENTER", "PLANNING", "STARTING", "BUSY", "LANDING", "RESOLVING", "PROCESSING"],
  ask: ["REVIEWING", "PLAN_READY", "CHANGES_REQUESTED", "NEEDS_INPUT", "DEGRADED", "BLOCKED", "DRAINING", "DECLARED", "FLAKY", "EXCUSED"],
  bad: ["FAILED", "ERROR"],
  ready: ["READY", "SPEC_READY", "NEW"],
};

export function toneOf(state: string): Tone {
  return (Object.keys(states) as (keyof typeof states)[]).find((tone) => states[tone].includes(state.toUpperCase())) ?? "quiet";
}

export function Badge({ state, tone = toneOf(state) }: { state: string; tone?: Tone }): VNode {
  return (
    <span class={`badge ${tone}`} data-state={state}>
      {word(state)}
    </span>
  );
}

export function isRunning(work: Task | Subtask): boolean {
  return ["RUNNING", "IMPLEMENTING", "WAITING_IMPLEMENTER"].includes(work.status);
}

export function isLive(session: Session): boolean {
  return session.state !== "exited" && session.state !== "failed";
}

export function SessionBadge({ session }: { session: Session }): VNode {
  return <Badge state={session.needsInput && isLive(session) ? "NEEDS_INPUT" : session.state} />;
}
