// Small pieces of text that many pages show.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { now } from "../state/repository";
import { ago, dateTime, duration, revealed } from "../text/format";
import { t } from "../text/language";
import { Icon } from "./Icon";

export function Ago({ time }: { time?: string }): VNode | null {
  return time ? (
    <time dateTime={time} title={dateTime(time)}>
      {ago(now.value - Date.parse(time))}
    </time>
  ) : null;
}

/** With no end, it counts on. */
export function Elapsed({ from, to }: { from?: string; to?: string }): VNode | null {
  const ms = from ? (to ? Date.parse(to) : now.value) - Date.parse(from) : NaN;
  return Number.isNaN(ms) ? null : <span class="number">{duration(to ? ms : Math.floor(ms / 1000) * 1000)}</span>;
}

export function Commit({ id }: { id?: string | null }): VNode | null {
  return id ? <code title={id}>{id.slice(0, 10)}</code> : null;
}

/** A person's or an agent's words, with their line breaks, and never as markup. */
export function Prose({ text }: { text?: string | null }): VNode | null {
  return text ? <p class="prose">{text}</p> : null;
}

export function Output({ text }: { text?: string }): VNode | null {
  return text ? (
    <pre class="output" tabIndex={0}>
      {text}
    </pre>
  ) : null;
}

export function Paths({ paths }: { paths: string[] }): VNode {
  return (
    <ul class="paths">
      {paths.map((path) => (
        <li key={path}>
          <code>{revealed(path)}</code>
        </li>
      ))}
    </ul>
  );
}

export function CopyButton({ text, children }: { text: string; children?: ComponentChildren }): VNode {
  const [copied, setCopied] = useState("");
  return (
    <button type="button" class={children ? "" : "plain"} title={t("Copy")} aria-label={children ? undefined : t("Copy")} onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))} onBlur={() => setCopied("")}>
      <Icon name={copied === text ? "check" : "copy"} />
      {children}
    </button>
  );
}

export function Command({ line }: { line?: string | null }): VNode | null {
  return line ? (
    <span class="command">
      <code>{line}</code>
      <CopyButton text={line} />
    </span>
  ) : null;
}
