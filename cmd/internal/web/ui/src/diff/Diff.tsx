import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { DiffResult, FileChange } from "../api.gen";
import { Empty, Loaded, Notice } from "../kit/States";
import { Command, Commit, Paths } from "../kit/Text";
import { useQuery } from "../state/query";
import type { Params } from "../state/route";
import { revealed } from "../text/format";
import { t } from "../text/language";
import { Comments } from "./comments";
import { FileTree, inTreeOrder, StatusMark } from "./FileTree";
import { Lines } from "./Lines";
import { type FilePatch, filesOf, parsePatch } from "./patch";

/** The route that a diff came from, for asking about one of its files. */
export type Source = { path: string[]; params: Params };

/** What is asked for at first, and then for one file that did not fit. */
export const patchBytes = 4 << 20;
const fileBytes = 16 << 20;
const eagerLinesMax = 1500;
const filesShown = 300;

function Counts({ files }: { files: FileChange[] }): VNode {
  const sum = (side: "additions" | "deletions"): number => files.reduce((total, file) => total + (file[side] ?? 0), 0);
  return (
    <span class="counts number">
      <ins>+{sum("additions").toLocaleString("en")}</ins> <del>−{sum("deletions").toLocaleString("en")}</del>
    </span>
  );
}

function WholeFile({ source, path }: { source: Source; path: string }): VNode {
  const query = useQuery<DiffResult>(source.path, { ...source.params, path, maxBytes: fileBytes }, () => false);
  const lines = useMemo(() => (query.data && parsePatch(query.data).get(path)?.lines) ?? [], [query.data]);
  return (
    <Loaded query={query}>
      {({ truncated, from, to }) => (
        <>
          <Lines path={path} lines={lines} eager={false} />
          {truncated && (
            <p class="remark">
              {t("The rest is too large for a page.")} <Command line={`git diff ${from?.slice(0, 10)} ${to?.slice(0, 10)}`} />
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

type FileProps = { file: FileChange; patch?: FilePatch; cut: boolean; eager: boolean; source: Source };

function FileBody({ file, patch, cut, eager, source }: FileProps): VNode {
  const [wanted, want] = useState(false);
  if (file.binary) {
    return <p class="remark">{t("A binary file, which is not shown.")}</p>;
  }
  if (file.submodule && patch) {
    // Its lines are Git's own words, and take no comment.
    return (
      <Comments.Provider value={undefined}>
        <Lines path={file.path} lines={patch.lines} eager />
      </Comments.Provider>
    );
  }
  if (!cut) {
    return patch?.lines.length ? <Lines path={file.path} lines={patch.lines} eager={eager} /> : <p class="remark">{t("No lines changed.")}</p>;
  }
  return wanted ? (
    <WholeFile source={source} path={file.path} />
  ) : (
    <p class="remark">
      {t("This file did not fit with the others.")}
      <button type="button" data-load onClick={() => want(true)}>
        {t("Load it")}
      </button>
    </p>
  );
}

function FileDiff(props: FileProps): VNode {
  const { file, patch } = props;
  return (
    <details class="file" data-path={file.path} open>
      <summary>
        <StatusMark status={file.status} />
        <code>{(file.oldPath ? [file.oldPath, file.path] : [file.path]).map(revealed).join(" → ")}</code>
        {patch?.modes[0] && <small>{t("mode {modes}", { modes: patch.modes.join(" → ") })}</small>}
        {!file.binary && <Counts files={[file]} />}
      </summary>
      <FileBody {...props} />
    </details>
  );
}

export function Diff({ diff, source }: { diff: DiffResult; source: Source }): VNode {
  const patches = useMemo(() => parsePatch(diff), [diff.patch, diff.patchBase64]);
  const [sought, seek] = useState("");
  const [most, setMost] = useState(filesShown);
  const column = useRef<HTMLDivElement>(null);
  const matching = inTreeOrder(filesOf(diff)).filter((file) => file.path.toLowerCase().includes(sought.toLowerCase()));
  const files = matching.slice(0, most);
  const eager = [...patches.values()].reduce((total, patch) => total + patch.lines.length, 0) <= eagerLinesMax;
  const lastPath = [...patches.keys()].at(-1);
  const pick = (path: string): void => {
    const file = [...(column.current?.querySelectorAll<HTMLDetailsElement>(".file") ?? [])].find((element) => element.dataset.path === path);
    file?.toggleAttribute("open", true);
    file?.scrollIntoView();
    file?.querySelector("summary")?.focus({ preventScroll: true });
  };
  return (
    <>
      {diff.uncommittedPaths && (
        <Notice tone="ask">
          <strong>{t("Not committed, and so not in this diff")}</strong>
          <Paths paths={diff.uncommittedPaths.slice(0, filesShown)} />
        </Notice>
      )}
      {diff.files.length === 0 ? (
        <Empty icon="task" title={t("No changes have been committed.")} />
      ) : (
        <div class="diff">
          <nav class="tree" aria-label={t("Files")}>
            <p>
              <strong>{t("Files: {n}", { n: diff.files.length })}</strong> <Counts files={diff.files} />
            </p>
            <p class="faint">
              <Commit id={diff.from} /> → <Commit id={diff.to} />
            </p>
            <input type="search" value={sought} placeholder={t("Filter the files")} aria-label={t("Filter the files")} onInput={(e) => seek(e.currentTarget.value)} />
            <FileTree files={files} pick={pick} />
          </nav>
          <div class="files" ref={column}>
            {files.map((file) => (
              <FileDiff key={`${diff.to} ${file.path}`} file={file} patch={patches.get(file.path)} cut={diff.truncated && (file.path === lastPath || !patches.has(file.path))} eager={eager} source={source} />
            ))}
            {matching.length === 0 && <Empty icon="journal" title={t("Nothing matches.")} />}
            {matching.length > most && (
              <button type="button" onClick={() => setMost(most + filesShown)}>
                {t("Show more files ({n} left)", { n: matching.length - most })}
              </button>
            )}
          </div>
        </div>
      )}
    </>
  );
}
