import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { AttentionResult } from "../api.gen";
import { Refusal } from "../kit/Action";
import { pageTitle } from "../kit/Layout";
import { Loaded } from "../kit/States";
import { connection } from "../state/live";
import { useQuery } from "../state/query";
import { type Served, served } from "../state/repository";
import { at, route } from "../state/route";
import { t } from "../text/language";
import { Page } from "./Page";
import { Sidebar } from "./Sidebar";
import { TimeBar } from "./TimeBar";

function Outage(): VNode {
  const text = {
    live: "",
    "no-daemon": t("The daemon does not answer. Agents keep working, and this page reconnects by itself."),
    "no-server": t("The server does not answer. Agents keep working. If you started it again, open the new address that it printed."),
    "no-token": t("The server was started again, with a new token. Open the address that it printed."),
  }[connection.value];
  return (
    <div class="outage" role="status" data-connection={connection.value}>
      {text}
    </div>
  );
}

/** "/" goes to the search box, unless something is being typed. */
function focusSearch(e: KeyboardEvent): void {
  const box = document.querySelector<HTMLElement>("input[type=search]");
  if (e.key === "/" && box && !(e.target as Element).closest("input, textarea, select, dialog")) {
    e.preventDefault();
    box.focus();
  }
}

export function App(): VNode {
  // Asking for the repository runs Git, so only events that can move its branch do so.
  const repository = useQuery<Served>(["repository"], {}, (event) => event.type === "RELEASE_LANDED");
  const attention = useQuery<AttentionResult>(["attention"]);
  const waiting = attention.data?.attention.length ?? 0;
  const main = useRef<HTMLElement>(null);
  const path = route.value.path.join("/");
  useLayoutEffect(() => void (served.value = repository.data ?? served.value), [repository.data]);
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${pageTitle.value} · ${served.value?.repository.name ?? "coordinate-agents"}`;
  }, [waiting, pageTitle.value, served.value]);
  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);
  useLayoutEffect(() => {
    main.current?.scrollTo(0, 0);
    if (document.activeElement === document.body) {
      main.current?.focus(); // The link that was followed has gone with its page.
    }
  }, [path]);
  return (
    <div class="shell" data-mode={served.value?.mode} data-past={at.value !== undefined}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        {t("Skip to the content")}
      </button>
      <Sidebar waiting={waiting} />
      <Outage />
      <main ref={main} tabIndex={-1}>
        {served.value ? <Page attention={attention} /> : <Loaded query={repository}>{() => null}</Loaded>}
      </main>
      <TimeBar />
      <Refusal />
    </div>
  );
}
