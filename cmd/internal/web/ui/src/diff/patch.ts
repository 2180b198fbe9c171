// Reads the patch that Git prints.

import type { DiffResult, FileChange } from "../api.gen";

/** A line has the number of each side that it is on. A header begins a hunk, and a note is Git's own remark. */
export type Line = { kind: "header" | "context" | "added" | "removed" | "note"; text: string; old?: number; new?: number };
export type FilePatch = { lines: Line[]; modes: string[] };

// Git writes no \x, so one is a stray byte that was spelled out here.
const escapes: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", x: "\\x" };

/** A run of well-formed UTF-8 beyond ASCII, or else one stray byte, in a string that has a character for each byte. */
const beyondAscii = /((?:[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}){1,4096})|[\x80-\xff]/g;

/** Gives a patch with each byte that is not UTF-8 as \xNN, so that what differs only in those still differs. */
function spelledOut({ patch, patchBase64 }: DiffResult): string {
  if (!patchBase64) {
    return patch;
  }
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return atob(patchBase64).replace(beyondAscii, (stray, run: string | undefined) => {
    return run ? decoder.decode(Uint8Array.from(run, (byte) => byte.charCodeAt(0))) : `\\x${stray.charCodeAt(0).toString(16)}`;
  });
}

/** Gives a diff's files under the names that parsePatch has for them. */
export function filesOf(diff: DiffResult): FileChange[] {
  return diff.files.map((file) => ({ ...file, path: file.escapedPath ?? file.path, oldPath: file.escapedOldPath ?? file.oldPath }));
}

/** Git quotes an unusual name as C would, with its bytes in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) {
    return name;
  }
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, letter: string) => {
    return octal ? new TextDecoder().decode(Uint8Array.from(octal.slice(1).split("\\"), (digits) => parseInt(digits, 8))) : (escapes[letter] ?? letter);
  });
}

/** A header names a file twice. Where the names differ, a later line gives the new one alone. */
function pathOf(header: string[]): string {
  const moved = header.map((line) => /^(?:rename|copy) to (.*)$/s.exec(line)?.[1]).find(Boolean);
  const both = header[0]?.slice("diff --git ".length) ?? "";
  return moved ? unquote(moved) : unquote(both.slice((both.length + 1) / 2)).slice("b/".length);
}

function readHunks(rows: string[], lines: Line[]): void {
  let [before, after] = [0, 0];
  for (const row of rows) {
    const text = row.slice(1);
    if (row[0] === "@") {
      const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(row) ?? [];
      [before, after] = [Number(from), Number(to)];
      lines.push({ kind: "header", text: row });
    } else if (row[0] === "+") {
      lines.push({ kind: "added", text, new: after++ });
    } else if (row[0] === "-") {
      lines.push({ kind: "removed", text, old: before++ });
    } else if (row[0] === "\\") {
      lines.push({ kind: "note", text: row });
    } else {
      lines.push({ kind: "context", text, old: before++, new: after++ });
    }
  }
}

/** Gives each file's lines by its path, in the patch's order. A file that comes twice has its parts joined. */
export function parsePatch(diff: DiffResult): Map<string, FilePatch> {
  const files = new Map<string, FilePatch>();
  for (const part of spelledOut(diff).replace(/\n$/, "").split(/\n(?=diff --git )/).filter(Boolean)) {
    const rows = part.split("\n");
    const firstHunk = rows.findIndex((row) => row.startsWith("@@ "));
    const header = firstHunk < 0 ? rows : rows.slice(0, firstHunk);
    const path = pathOf(header);
    const file = files.get(path) ?? { lines: [], modes: [] };
    // An ordinary new file's mode says nothing; an executable's or a link's does.
    file.modes.push(...header.flatMap((row) => /^(?:(?:old|new) mode |new file mode (?!100644))(\d+)$/.exec(row)?.[1] ?? []));
    readHunks(rows.slice(header.length), file.lines);
    files.set(path, file);
  }
  return files;
}
