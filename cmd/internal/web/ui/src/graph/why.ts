import type { Graph, IntentConflict, Subtask, Task } from "../api.gen";
import { list } from "../text/format";
import { t } from "../text/language";

/** What running work is busy with, where that is not its agent's turn. */
export function besideAgent({ evidence, dispatch, sessionId }: Task | Subtask): string {
  switch (evidence.at(-1)?.checks?.state) {
    case "PENDING":
      return t("its checks are due");
    case "RUNNING":
      return t("its checks are running");
    default:
      return dispatch?.sessionId && dispatch.sessionId !== sessionId ? t("is being set up") : "";
  }
}

/** Says in a few words where a subtask stands, and above all why it is not running. */
export function why(graph: Graph, subtask: Subtask, conflict?: IntentConflict): string {
  const { frontier } = graph;
  const among = (ids: string[]): string => list(subtask.dependsOn.filter((id) => ids.includes(id)));
  switch (subtask.state) {
    case "WAITING":
      return t("waits for {names}", { names: list(subtask.dependsOn.filter((id) => !frontier.succeeded.includes(id))) });
    case "BLOCKED":
      return t("blocked by {names}", { names: among([...frontier.failed, ...frontier.stopped, ...frontier.blocked]) });
    case "READY":
      if (frontier.conflictDeferred.includes(subtask.id)) {
        return t("write conflict with {name}", { name: conflict?.otherSubtaskId ?? "…" });
      }
      if (frontier.capacityLimited.includes(subtask.id)) {
        return t("waits for one of {n} slots", { n: frontier.maxConcurrency });
      }
      return graph.state === "PLAN_READY" ? t("starts once the plan is accepted") : t("can start now");
    case "RUNNING":
      return subtask.needsInput ? t("asks a question") : besideAgent(subtask);
    case "FAILED":
      return subtask.lastError?.message ?? "";
    default:
      return subtask.scopeAudit?.drift ? t("wrote outside its scope") : (subtask.stopReason ?? "");
  }
}
