import { language } from "../state/preferences";
import { t } from "./language";

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds > 0 && seconds < 0.1) {
    return t("{n}ms", { n: Math.round(ms) });
  }
  if (seconds < 60) {
    return t("{n}s", { n: seconds < 10 ? Math.round(seconds * 10) / 10 : Math.floor(seconds) });
  }
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? t("{m}m {s}s", { m: minutes, s: Math.floor(seconds % 60) }) : t("{h}h {m}m", { h: Math.floor(minutes / 60), m: minutes % 60 });
}

export function ago(ms: number): string {
  const minutes = ms / 60_000;
  if (minutes < 1) {
    return t("just now");
  }
  const [amount, unit] = minutes < 60 ? [minutes, "minute" as const] : minutes < 48 * 60 ? [minutes / 60, "hour" as const] : [minutes / (24 * 60), "day" as const];
  return new Intl.RelativeTimeFormat(language.value, { style: "short" }).format(-Math.floor(amount), unit);
}

const formats = new Map<string, Intl.DateTimeFormat>();

export function dateTime(time: string | number, withDate = true): string {
  const key = `${language.value} ${withDate}`;
  const format = formats.get(key) ?? new Intl.DateTimeFormat(language.value, { dateStyle: withDate ? "medium" : undefined, timeStyle: "medium", hourCycle: "h23" });
  formats.set(key, format);
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? "" : format.format(date);
}

export function list(names: string[], most = 4): string {
  const shown = names.slice(0, most).join(language.value === "en" ? ", " : "、");
  return names.length > most ? t("{names} and {n} more", { names: shown, n: names.length - most }) : shown;
}

/** Spells out the characters that would hide or reorder what a reviewer reads. */
export function revealed(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff\u{e0000}-\u{e007f}]/gu, (hidden) => `‹U+${hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}

/** Shows a program and its arguments as a shell would need them. */
export function commandLine(words: string[]): string {
  return words.map((part) => (/^[\w@%+=:,./{}-]+$/.test(part) ? part : `'${part.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** The runtime's own duties have IDs such as __planner__. */
export function isDuty(id: string): boolean {
  return id.startsWith("__");
}
