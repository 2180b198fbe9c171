// Follows the journal. A browser allows six connections to a server, so one tab
// holds the stream and tells the others.
import { signal } from "@preact/signals";
import type { JournalEvent } from "../api.gen";
import { request } from "./api";
import { address } from "./route";
import { token } from "./token";

export type Connection = "live" | "no-daemon" | "no-server" | "no-token";
type News = { event?: JournalEvent; connection?: Connection; hello?: true };
/** It gets no event when anything may have changed. */
type Listener = (event?: JournalEvent) => void;

const retryMs = 1000;

export const connection = signal<Connection>("live");
/** The sequence of the last event that the stream has brought. */
export const streamed = signal(0);

const listeners = new Set<Listener>();
const tabs = new BroadcastChannel("journal");
let holdsStream = false;

export function listen(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Has every view ask again. */
export function refresh(): void {
  listeners.forEach((listener) => listener());
}

function hear(news: News): void {
  if (news.hello && holdsStream) {
    tabs.postMessage({ connection: connection.value });
  }
  if (news.connection) {
    connection.value = news.connection;
    if (news.connection === "live") {
      refresh();
    }
  }
  if (news.event) {
    streamed.value = news.event.sequence;
    listeners.forEach((listener) => listener(news.event));
  }
}

function tell(news: News): void {
  hear(news);
  tabs.postMessage(news);
}

/** What was missed while the stream was down is made up for by asking again, so it needs no cursor. */
function openStream(): void {
  const stream = new EventSource(address(["api", "events", "stream"], { token: token() }));
  stream.onopen = () => tell({ connection: "live" });
  stream.onmessage = ({ data }) => tell({ event: JSON.parse(data) as JournalEvent });
  stream.addEventListener("daemon", ({ data }) => tell({ connection: (JSON.parse(data) as { connected: boolean }).connected ? "live" : "no-daemon" }));
  stream.onerror = async () => {
    stream.close();
    const { error } = await request("/api/repository");
    if (error) {
      tell({ connection: ({ UNREACHABLE: "no-server", TOKEN_REQUIRED: "no-token" } as const)[error.code] ?? "no-daemon" });
    }
    setTimeout(openStream, retryMs);
  };
}

export function followJournal(): void {
  tabs.onmessage = ({ data }) => hear(data as News);
  tabs.postMessage({ hello: true });
  // The lock is held until the tab closes, and then passes to another.
  void navigator.locks.request("journal", () => {
    holdsStream = true;
    return new Promise<never>(openStream);
  });
}
