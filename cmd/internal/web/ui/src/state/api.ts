import type { RuntimeError } from "../api.gen";
import { t } from "../text/language";
import { token } from "./token";

export type Failure = Pick<RuntimeError, "code" | "message"> & Partial<RuntimeError>;
export type Answer<T> = { data: T; error?: undefined; text: string } | { data?: undefined; error: Failure; besides?: T };

/** The code of a request that got no answer. */
export const unreachable = "UNREACHABLE";

export async function request<T>(url: string, init?: RequestInit & { headers?: Record<string, string> }): Promise<Answer<T>> {
  try {
    const text = await (await fetch(url, { ...init, headers: { ...init?.headers, Authorization: `Bearer ${token()}` } })).text();
    const envelope = JSON.parse(text) as T & { error?: Failure; ok: boolean };
    return envelope.error && !envelope.ok ? { error: envelope.error, besides: envelope } : { data: envelope, text };
  } catch {
    return { error: { code: unreachable, message: t("The server does not answer."), hint: t("See whether it still runs in your terminal.") } };
  }
}

/** Runs an action. A refusal may have a result besides. */
export function attempt<T>(action: string, params: object, signal?: AbortSignal): Promise<Answer<T>> {
  return request<T>("/api/action", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ action, params }), signal });
}

/** Runs an action, and throws its Failure. */
export async function act<T = unknown>(action: string, params: object, signal?: AbortSignal): Promise<T> {
  const answer = await attempt<T>(action, params, signal);
  if (answer.error) {
    throw answer.error;
  }
  return answer.data;
}

/** Long enough for a refusal or a failed launch to come back to whoever asked. */
const watchMs = 250;

/**
 * Begins work that belongs to the daemon, and leaves the watching to the pages. It gives the task's ID, if there is one.
 * A failure with the code `begun` does not count as a refusal.
 */
export async function begin(action: string, params: object, begun?: Failure["code"]): Promise<string | undefined> {
  try {
    return (await act<{ graph?: { id: string } }>(action, { ...params, sessionWaitMs: watchMs })).graph?.id;
  } catch (thrown) {
    const failure = thrown as Failure;
    if (failure.code !== "WAIT_TIMEOUT" && failure.code !== begun) {
      throw failure;
    }
    return failure.taskId;
  }
}
