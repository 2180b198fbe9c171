import { computed, signal } from "@preact/signals";
import type { RepositoryResult } from "../api.gen";
import { streamed } from "./live";
import { at } from "./route";

export type Served = RepositoryResult & { mode: "workspace" | "inspector"; version: string };

/** What is being served. The shell keeps it current. */
export const served = signal<Served | undefined>(undefined);

export const isWorkspace = computed(() => served.value?.mode === "workspace");

/** The journal is read from a cluster, and that has no terminals and no diffs. */
export const isAfar = computed(() => Boolean(served.value?.repository.cluster));

/** Nothing is done from the Inspector, or from a view of the past. */
export const canAct = computed(() => isWorkspace.value && at.value === undefined);

export const lastSequence = computed(() => Math.max(served.value?.repository.lastSequence ?? 0, streamed.value));

const clock = signal(Date.now());
setInterval(() => (clock.value = Date.now()), 1000);

/** The time of the moment being shown, in milliseconds. */
export const now = computed(() => (at.value === undefined ? clock.value : Date.parse(served.value?.repository.time ?? "") || 0));
