import { Fragment, type VNode } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { revealed } from "../text/format";
import { t } from "../text/language";
import { CommentBox, Comments, isOn } from "./comments";
import { highlight, lineLengthMax, type Token } from "./highlight";
import type { Line } from "./patch";

/** Lines are drawn in blocks of this many, each when it comes near the screen. */
const blockLines = 150;
const signs = { added: "+", removed: "−", context: "", header: "", note: "" };

/** Blanks of this many columns could push the rest of a line out of sight, so they are counted instead. */
const gapColumnsMax = 64;

function shown(text: string): string {
  return revealed(text.replace(/\r$/, "␍")).replace(/\s{16,}/g, (gap) => (gap.replaceAll("\t", "    ").length < gapColumnsMax ? gap : `‹${gap.length} × ␣›`));
}

function Code({ text, tokens }: { text: string; tokens?: Token[] }): VNode {
  const [whole, showWhole] = useState(false);
  if (text.length > lineLengthMax && !whole) {
    return (
      <code>
        {shown(text.slice(0, lineLengthMax))}
        <button type="button" class="more" onClick={() => showWhole(true)}>
          {t("Show {n} more characters", { n: text.length - lineLengthMax })}
        </button>
      </code>
    );
  }
  return <code>{tokens?.map((token) => (token.kind ? <span class={token.kind}>{shown(token.text)}</span> : shown(token.text))) ?? shown(text)}</code>;
}

function Rows({ path, lines }: { path: string; lines: Line[] }): VNode {
  const comments = useContext(Comments);
  const code = useMemo(() => {
    const tokens = highlight(path, lines);
    return lines.map((line) => <Code text={line.text} tokens={tokens.get(line)} />);
  }, [path, lines]);
  const firstStop = lines.findIndex((line) => line.new ?? line.old);
  return (
    <>
      {lines.map((line, i) => {
        const place = { path, line: line.new ?? line.old ?? 0, old: line.kind === "removed" };
        const comment = comments?.all.find((other) => isOn(other, place));
        return (
          <Fragment key={i}>
            <div class={`line ${line.kind}`} data-old={line.old} data-new={line.new}>
              <span class="gutter" data-old={line.old} data-new={line.new} data-sign={signs[line.kind]}>
                {comments && place.line > 0 && (
                  <button type="button" tabIndex={i === firstStop ? 0 : -1} aria-label={t("Comment on line {n}", { n: String(place.line) })} onClick={() => comment || comments.set([...comments.all, { ...place, body: "" }])} />
                )}
              </span>
              {code[i]}
            </div>
            {comment && <CommentBox comment={comment} />}
          </Fragment>
        );
      })}
    </>
  );
}

function Block({ path, lines, eager }: { path: string; lines: Line[]; eager: boolean }): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(eager);
  useEffect(() => {
    const watcher = new IntersectionObserver((seen) => seen.some((entry) => entry.isIntersecting) && setNear(true), { root: document.querySelector("main"), rootMargin: "1500px" });
    if (element.current && !near) {
      watcher.observe(element.current);
    }
    return () => watcher.disconnect();
  }, [near]);
  return (
    <div ref={element} class={near ? "block" : "block unseen"} style={{ "--lines": lines.length }}>
      {near && <Rows path={path} lines={lines} />}
    </div>
  );
}

/** The arrow keys go from one line's button to the next, so that Tab need not stop at each. */
function moveBetweenLines(e: KeyboardEvent): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[e.key];
  if (step && (e.target as Element).matches(".gutter button")) {
    const buttons = [...(e.currentTarget as Element).querySelectorAll<HTMLElement>(".gutter button")];
    buttons[buttons.indexOf(e.target as HTMLElement) + step]?.focus();
    e.preventDefault();
  }
}

/** Eager lines are all drawn at once, so that the browser's own search finds them. */
export function Lines({ path, lines, eager }: { path: string; lines: Line[]; eager: boolean }): VNode {
  const blocks = useMemo(() => Array.from({ length: Math.ceil(lines.length / blockLines) }, (_, i) => lines.slice(i * blockLines, (i + 1) * blockLines)), [lines]);
  return (
    <div class="lines" onKeyDown={moveBetweenLines}>
      {blocks.map((block, i) => (
        <Block key={i} path={path} lines={block} eager={eager} />
      ))}
    </div>
  );
}
