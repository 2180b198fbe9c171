import type { VNode } from "preact";
import { Action } from "../kit/Action";
import { AgentField } from "../kit/AgentField";
import { Field, Tick, type Values } from "../kit/Form";
import { begin } from "../state/api";
import { useDraft } from "../state/draft";
import { go } from "../state/route";
import { t } from "../text/language";

export function NewGoal(): VNode {
  const [goal, setGoal] = useDraft("goal", "");
  const start = async ({ planner, implementer, reviewer, yes, human }: Values): Promise<void> => {
    // A goal whose planner fails at once is there all the same, and its page tells why.
    const id = await begin("run", { goal, planner, implementer, yes: Boolean(yes), ...(human ? { review: "human" } : { reviewer }) }, "PLANNING_FAILED");
    setGoal("");
    go(id ? ["graphs", id] : ["graphs"]);
  };
  return (
    <Action name="goal" label={t("Start a goal")} look="primary" run={start}>
      <Field label={t("What do you want done?")} help={t("A planner splits it up, and agents work on it in worktrees. Your branch stays where it is.")}>
        <textarea name="goal" rows={5} required value={goal} onInput={(e) => setGoal(e.currentTarget.value)} />
      </Field>
      <div class="fields">
        <AgentField name="planner" role="planner" />
        <AgentField name="implementer" role="implementer" />
        <AgentField name="reviewer" role="reviewer" />
      </div>
      <Tick name="human" label={t("I will review the result myself")} />
      <Tick name="yes" label={t("Accept the plan without showing it to me")} />
    </Action>
  );
}
