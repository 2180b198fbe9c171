// Preferences are cookies, since other storage belongs to one port, and the port changes with each start.
import { effect, type Signal, signal } from "@preact/signals";

const yearSeconds = 365 * 24 * 60 * 60;

function preference<T extends string>(name: string, choices: readonly T[], usual: T): Signal<T> {
  const key = `coordinate-agents-${name}`;
  const chosen = signal(choices.find((choice) => document.cookie.split("; ").includes(`${key}=${choice}`)) ?? usual);
  effect(() => {
    document.cookie = `${key}=${chosen.value}; path=/; samesite=strict; max-age=${chosen.value === usual ? 0 : yearSeconds}`;
  });
  return chosen;
}

export const language = preference("language", ["en", "zh-CN"], navigator.language.startsWith("zh") ? "zh-CN" : "en");
export const theme = preference("theme", ["system", "light", "dark"], "system");

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
