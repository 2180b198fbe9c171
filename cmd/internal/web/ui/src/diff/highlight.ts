// Colours code. The result is data, which the page turns into elements: no markup is ever parsed.
import { common, createLowlight } from "lowlight";
import type { Line } from "./patch";

export type Token = { text: string; kind: string };
type Tree = ReturnType<typeof lowlight.highlight>["children"];

const lowlight = createLowlight(common);

/** Longer lines are cut until asked for, and get no colour, which could take seconds. */
export const lineLengthMax = 1000;

function tokenize(language: string, texts: string[]): Token[][] {
  const lines: Token[][] = [[]];
  const walk = (nodes: Tree, kind: string): void => {
    for (const node of nodes) {
      if (node.type === "element") {
        walk(node.children, String((node.properties.className as string[] | undefined)?.[0] ?? kind));
      } else if (node.type === "text") {
        node.value.split("\n").forEach((text, i) => (i ? lines.push([{ text, kind }]) : lines.at(-1)?.push({ text, kind })));
      }
    }
  };
  walk(lowlight.highlight(language, texts.join("\n")).children, "");
  return lines;
}

/** Each side is read as a whole, so that a comment or string of several lines keeps its colour. */
export function highlight(path: string, lines: Line[]): Map<Line, Token[]> {
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const tokens = new Map<Line, Token[]>();
  if (!/^\w+$/.test(language) || language in Object.prototype || !lowlight.registered(language)) {
    return tokens;
  }
  for (const side of lines.some((line) => line.kind === "removed") ? (["old", "new"] as const) : (["new"] as const)) {
    const own = lines.filter((line) => line[side] !== undefined && line.text.length <= lineLengthMax);
    const coloured = tokenize(language, own.map((line) => line.text));
    own.forEach((line, i) => tokens.set(line, coloured[i] ?? []));
  }
  return tokens;
}
