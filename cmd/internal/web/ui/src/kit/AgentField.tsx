import type { VNode } from "preact";
import type { AgentSettingsResult, Workflow } from "../api.gen";
import { useQuery } from "../state/query";
import { t, word } from "../text/language";
import { Field } from "./Form";

/** Picks an agent that has a terminal. It begins at `first`, or else at the one that the workflow gives the role. */
export function AgentField({ name, role, first }: { name: string; role: keyof Workflow; first?: string }): VNode {
  const { data } = useQuery<AgentSettingsResult>(["agents"], {}, () => false);
  const chosen = first ?? data?.workflow[role];
  return (
    <Field label={word(name)}>
      <select name={name} key={data && chosen}>
        {data?.agents
          .filter((agent) => agent.adapter !== "bus")
          .map((agent) => (
            <option key={agent.id} value={agent.id} selected={agent.id === chosen}>
              {agent.fault ? t("{agent} (missing)", { agent: agent.id }) : agent.id}
            </option>
          ))}
      </select>
    </Field>
  );
}
