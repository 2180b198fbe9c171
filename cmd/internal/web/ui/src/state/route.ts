// The address holds all that a view depends on, so any view can be reloaded or linked to.
import { computed, signal } from "@preact/signals";

export type Params = Record<string, string | number | boolean | null | undefined>;
type Route = { path: string[]; params: Record<string, string> };

/** Browsers limit how often the address may be replaced, and a slider moves more often. */
const addressDelayMs = 150;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parse(hash: string): Route {
  const [path = "", ...query] = hash.replace(/^#/, "").split("?");
  return { path: path.split("/").filter(Boolean).map(decode), params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** Joins a path and its parameters, leaving out those that are empty. */
export function address(path: string[], params: Params = {}): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value == null || value === "" ? [] : [[name, String(value)]]));
  return `/${path.map(encodeURIComponent).join("/")}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const route = signal(parse(location.hash));

/** The sequence of the event that every page is shown as of, or undefined for the present. */
export const at = computed(() => (/^\d+$/.test(route.value.params.at ?? "") ? Number(route.value.params.at) : undefined));

let pendingAddress = 0;
let knownAddress = location.hash;

addEventListener("hashchange", () => {
  clearTimeout(pendingAddress);
  knownAddress = location.hash;
  route.value = parse(knownAddress);
});

/** A link changes the address some time before the page hears of it, and must not be undone meanwhile. */
function replaceAddress(hash: string): void {
  if (location.hash === knownAddress) {
    history.replaceState(null, "", hash);
    knownAddress = location.hash;
  }
}

/** A link that stays at the moment being shown. */
export function link(path: string[], params: Params = {}): string {
  return `#${address(path, { at: at.value, ...params })}`;
}

/** A link to this page with some parameters changed. */
export function linkHere(changes: Params): string {
  return link(route.value.path, { ...route.value.params, ...changes });
}

export function go(path: string[], params: Params = {}): void {
  location.hash = link(path, params);
}

/** Changes parameters without adding to the history. */
export function adjust(changes: Params): void {
  const hash = linkHere(changes);
  route.value = parse(hash);
  clearTimeout(pendingAddress);
  pendingAddress = window.setTimeout(() => replaceAddress(hash), addressDelayMs);
}

/** The page of a task or subtask. A graph's ID under /tasks leads on to the graph. */
export function workLink(taskId: string, subtaskId?: string): string {
  return subtaskId && !subtaskId.startsWith("__") ? link(["graphs", taskId, "subtasks", subtaskId]) : link([subtaskId ? "graphs" : "tasks", taskId]);
}
