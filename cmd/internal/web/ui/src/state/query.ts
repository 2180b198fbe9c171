import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { JournalEvent } from "../api.gen";
import { type Answer, type Failure, request, unreachable } from "./api";
import { listen } from "./live";
import { address, at, type Params } from "./route";

/** While it is stale, it still holds the answer to the parameters before. */
export type Query<T> = { data?: T; error?: Failure; stale: boolean; retry: () => void };

const outages = [unreachable, "DAEMON_UNAVAILABLE", "CLUSTER_UNREACHABLE", "TOKEN_REQUIRED"];

/** Keeps one request in flight, and rests as long as it took, so that a busy journal cannot swamp the daemon. */
class Loader<T> {
  url = "";
  private state: "idle" | "busy" | "behind" | "closed" = "idle";

  constructor(private readonly deliver: (url: string, answer: Answer<T>) => void) {}

  readonly load = (): void => {
    if (this.state === "idle" && this.url) {
      void this.run();
    } else if (this.state === "busy") {
      this.state = "behind";
    }
  };

  readonly close = (): void => {
    this.state = "closed";
  };

  private async run(): Promise<void> {
    this.state = "busy";
    const { url } = this;
    const began = performance.now();
    const answer = await request<T>(url);
    if (!this.is("closed")) {
      this.deliver(url, answer);
    }
    if (this.is("behind") && url === this.url) {
      await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
    }
    if (this.is("behind")) {
      void this.run();
    } else if (this.is("busy")) {
      this.state = "idle";
    }
  }

  private is(state: typeof this.state): boolean {
    return this.state === state;
  }
}

/** Asks a route under /api as of the moment being shown, and again after each event that matters. With no path it asks nothing. */
export function useQuery<T>(path: string[] | null, params: Params = {}, matters: (event: JournalEvent) => boolean = () => true): Query<T> {
  const resource = path ? address(["api", ...path]) : "";
  const url = path ? address(["api", ...path], { at: at.value, ...params }) : "";
  const [held, hold] = useState<{ resource?: string; url?: string; text?: string; data?: T; error?: Failure }>({});
  const loader = useMemo(
    () =>
      new Loader<T>((answered, answer) =>
        hold((before) => {
          const kept = before.resource === resource && before.data !== undefined;
          if (answer.error) {
            // The banner tells of an outage, and what was known stays on the page.
            return kept && outages.includes(answer.error.code) ? before : { resource, url: answered, error: answer.error };
          }
          const same = kept && before.text === answer.text;
          return same && before.url === answered ? before : { resource, url: answered, text: answer.text, data: same ? before.data : answer.data };
        }),
      ),
    [resource],
  );
  const latest = useRef(matters);
  latest.current = at.value === undefined ? matters : () => false;
  useLayoutEffect(() => listen((event) => (!event || latest.current(event)) && loader.load()), [loader]);
  useLayoutEffect(() => {
    loader.url = url;
    loader.load();
  }, [loader, url]);
  useEffect(() => loader.close, [loader]);
  const { data, error } = held.resource === resource ? held : { data: undefined, error: undefined };
  return { data, error, stale: held.url !== url, retry: loader.load };
}

/** Matches the events that can change a task or graph. */
export function concerning(taskId: string): (event: JournalEvent) => boolean {
  return (event) => event.taskId === taskId || (!event.taskId && Boolean(event.sessionId));
}
