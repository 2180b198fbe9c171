import type { VNode } from "preact";
import type { WorkerListResult } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Table } from "../kit/Table";
import { useQuery } from "../state/query";
import { workLink } from "../state/route";
import { list } from "../text/format";
import { t } from "../text/language";

/** The other machines that offer agents. Most repositories have none, and then this shows nothing. */
export function Workers(): VNode | null {
  const workers = useQuery<WorkerListResult>(["workers"]).data?.workers;
  return workers?.length ? (
    <Table
      rows={workers}
      id={(worker) => worker.id}
      columns={[
        { title: t("Worker"), cell: (worker) => <strong>{worker.id}</strong> },
        { title: t("State"), cell: (worker) => <Badge state={worker.state} /> },
        { title: t("Agents"), kind: "minor", cell: (worker) => list(worker.agents) },
        { title: t("Slots in use"), cell: (worker) => <span class="number">{`${worker.work.length}/${worker.slots}`}</span> },
        {
          title: t("At work"),
          kind: "main",
          cell: (worker) => (
            <span class="links">
              {worker.work.map(({ taskId, subtaskId }) => (
                <a key={`${taskId} ${subtaskId}`} href={workLink(taskId, subtaskId)}>
                  {subtaskId}
                </a>
              ))}
              {worker.reason && <small>{worker.reason}</small>}
            </span>
          ),
        },
      ]}
    />
  ) : null;
}
