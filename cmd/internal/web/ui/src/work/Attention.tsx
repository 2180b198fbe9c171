import type { VNode } from "preact";
import type { Attention, AttentionResult } from "../api.gen";
import { Badge, type Tone } from "../kit/Badge";
import { Ago, Command, Output } from "../kit/Text";
import { useQuery } from "../state/query";
import { at, link, workLink } from "../state/route";
import { canAct } from "../state/repository";
import { Reply } from "../terminal/Console";
import { isDuty } from "../text/format";
import { t, word } from "../text/language";
import { Caveats } from "./Checks";

function isQuestion({ kind }: Attention): boolean {
  return kind === "needs-input" || kind === "no-report";
}

function wayOn(item: Attention): { href: string; label: string } {
  if (isQuestion(item) || !item.taskId) {
    return { href: link(item.workspaceId ? ["pairs", item.workspaceId] : ["sessions", item.sessionId ?? ""]), label: t("Open the terminal") };
  }
  if (item.kind === "ready-for-review") {
    return { href: link(["tasks", item.taskId, "changes"]), label: t("Read the changes") };
  }
  return { href: workLink(item.taskId, item.subtaskId), label: item.kind === "plan-ready" ? t("Read the plan") : t("Open") };
}

export function AttentionList({ items }: { items: Attention[] }): VNode {
  return (
    <ul class="attention">
      {items.map((item) => {
        const tone: Tone = item.kind === "failed" ? "bad" : item.kind === "ready-for-release" ? "good" : "ask";
        const subject = [item.taskId, item.subtaskId && (isDuty(item.subtaskId) ? word(item.subtaskId) : item.subtaskId)].filter(Boolean).join(" / ") || (item.agentId ?? "");
        const { href, label } = wayOn(item);
        return (
          <li key={`${item.kind} ${subject} ${item.sessionId}`} class={tone} data-kind={item.kind}>
            <header>
              <Badge state={item.kind} tone={tone} />
              <span class="subject">
                <strong>{item.title ?? subject}</strong>
                <small>
                  <Ago time={item.since} />
                  {item.title && ` · ${subject}`}
                </small>
              </span>
              <a class="button" href={href}>
                {label}
              </a>
            </header>
            <Caveats of={item} />
            {isQuestion(item) ? <Output text={item.details} /> : item.details && <p class="prose">{item.details}</p>}
            {isQuestion(item) && item.sessionId && <Reply sessionId={item.sessionId} question={item.questionId} />}
            {!canAct.value && at.value === undefined && <Command line={item.next} />}
          </li>
        );
      })}
    </ul>
  );
}

/** The agents of one task or graph that wait for a person. */
export function Questions({ taskId, subtaskId }: { taskId: string; subtaskId?: string }): VNode | null {
  const { data } = useQuery<AttentionResult>(["attention"], {}, (event) => Boolean(event.sessionId) || event.taskId === taskId);
  const items = data?.attention.filter((item) => isQuestion(item) && item.taskId === taskId && (!subtaskId || item.subtaskId === subtaskId));
  return items?.length ? <AttentionList items={items} /> : null;
}
