import type { VNode } from "preact";
import type { BusListResult, BusStatusResult } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Heading } from "../kit/Layout";
import { PagedList } from "../kit/PagedList";
import { Empty, Loaded } from "../kit/States";
import { Table } from "../kit/Table";
import { Ago, Prose } from "../kit/Text";
import { useQuery } from "../state/query";
import { linkHere, route, workLink } from "../state/route";
import { t, word } from "../text/language";

const stages = ["new", "processing", "processed"] as const;

function Queues({ bus }: { bus: BusStatusResult }): VNode {
  return (
    <Table
      rows={Object.keys(bus.queues)}
      id={(agent) => agent}
      columns={[
        { title: t("Inbox"), kind: "main", cell: (agent) => <a href={linkHere({ agent, after: "" })}>{agent}</a> },
        { title: t("State"), kind: "minor", cell: (agent) => bus.states[agent] && <Badge state={bus.states[agent].state} /> },
        ...stages.map((stage) => ({ title: word(stage), cell: (agent: string) => <span class="number">{bus.queues[agent]?.[stage]}</span> })),
      ]}
    />
  );
}

export function Bus(): VNode {
  const { agent } = route.value.params;
  const empty = (
    <Empty icon="bus" title={t("No messages yet.")}>
      <p>{t("Assignments, reports and what agents send each other appear here.")}</p>
    </Empty>
  );
  return (
    <>
      <Heading title={t("Bus")} about={t("Oldest first. An agent in a terminal is told directly, so its copy here stays new.")} />
      <Loaded query={useQuery<BusStatusResult>(["bus"])}>{(bus) => <Queues bus={bus} />}</Loaded>
      <h2 class="section">
        {agent ? t("Messages to {agent}", { agent }) : t("Messages")}
        {agent && <a href={linkHere({ agent: "", after: "" })}>{t("See all")}</a>}
      </h2>
      <PagedList path={["bus", "messages"]} params={{ agent }} states={[...stages]} rows={(result: BusListResult) => result.messages} empty={empty}>
        {(messages) => (
          <div class="feed">
            {messages.map((message) => (
              <details key={message.id} data-id={message.id}>
                <summary>
                  <Badge state={message.stage} />
                  <span class="route">{`${message.from} → ${message.to}`}</span>
                  <code class="type">{message.type}</code>
                  <span class="subject">{message.subject}</span>
                  <Ago time={message.createdAt} />
                </summary>
                <div class="opened">
                  <Prose text={message.body} />
                  {message.taskId && <a href={workLink(message.taskId, message.subtaskId)}>{message.taskId}</a>}
                </div>
              </details>
            ))}
          </div>
        )}
      </PagedList>
    </>
  );
}
