import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import type { AttentionResult } from "../api.gen";
import { GraphPage } from "../graph/GraphPage";
import { Empty, Problem } from "../kit/States";
import { Agents } from "../pages/Agents";
import { Bus } from "../pages/Bus";
import { Home } from "../pages/Home";
import { Journal } from "../pages/Journal";
import { Graphs, Sessions, Tasks } from "../pages/Lists";
import { PairPage, Pairs } from "../pages/Pairs";
import { SessionPage } from "../pages/SessionPage";
import type { Query } from "../state/query";
import { link, route } from "../state/route";
import { t } from "../text/language";
import { SubtaskPage, TaskPage } from "../work/WorkPages";

/** Picks the page that the address names. */
export function Page({ attention }: { attention: Query<AttentionResult> }): VNode {
  const [section = "", id, tab = "", subtask, subtaskTab = ""] = route.value.path;
  const [crash, reset] = useErrorBoundary() as [Error | undefined, () => void];
  useLayoutEffect(() => crash && reset(), [route.value]);
  if (crash) {
    return <Problem error={{ code: "PAGE_FAILED", message: t("This page could not be drawn."), details: String(crash), hint: t("Your work is not affected. The command line shows the same facts.") }} />;
  }
  switch (section) {
    case "":
      return <Home attention={attention} />;
    case "graphs":
      if (id && tab === "subtasks" && subtask) {
        return <SubtaskPage key={`${id}/${subtask}`} taskId={id} id={subtask} tab={subtaskTab} />;
      }
      return id ? <GraphPage key={id} id={id} tab={tab} /> : <Graphs />;
    case "tasks":
      return id ? <TaskPage key={id} id={id} tab={tab} /> : <Tasks />;
    case "pairs":
      return id ? <PairPage key={id} id={id} /> : <Pairs />;
    case "sessions":
      return id ? <SessionPage key={id} id={id} tab={tab} /> : <Sessions />;
    case "agents":
      return <Agents />;
    case "bus":
      return <Bus />;
    case "journal":
      return <Journal />;
    default:
      return (
        <Empty icon="warning" title={t("There is no such page.")}>
          <a href={link([])}>{t("Home")}</a>
        </Empty>
      );
  }
}
