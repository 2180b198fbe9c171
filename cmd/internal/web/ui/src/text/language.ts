import { language } from "../state/preferences";
import { phrases } from "./phrases.zh-CN";
import { words } from "./words.zh-CN";

/** English text that has a translation. The type checker refuses any other. */
export type Phrase = keyof typeof phrases;

/** Translates a phrase, and fills in each {name}. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text: string = language.value === "zh-CN" ? phrases[phrase] : phrase;
  return text.replace(/\{(\w+)\}/g, (_, name: string) => values[name]?.toLocaleString(language.value) ?? "");
}

/** Turns a state, role or kind that the API names into a word. */
export function word(name: string): string {
  const plain = name.toLowerCase().replace(/[_-]+/g, " ").trim();
  return language.value === "zh-CN" && Object.hasOwn(words, plain) ? (words[plain] ?? plain) : plain;
}
