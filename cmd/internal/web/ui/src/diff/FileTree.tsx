import type { VNode } from "preact";
import type { FileChange } from "../api.gen";
import { revealed } from "../text/format";
import { word } from "../text/language";

type Folder = { folders: Map<string, Folder>; files: FileChange[] };

function grow(files: FileChange[]): Folder {
  const root: Folder = { folders: new Map(), files: [] };
  for (const file of files) {
    let folder = root;
    for (const name of file.path.split("/").slice(0, -1)) {
      const inner = folder.folders.get(name) ?? { folders: new Map(), files: [] };
      folder.folders.set(name, inner);
      folder = inner;
    }
    folder.files.push(file);
  }
  return root;
}

/** A folder that holds only one folder shares its row. */
function joined(name: string, folder: Folder): [string, Folder] {
  const [only] = folder.folders;
  return only && folder.folders.size === 1 && folder.files.length === 0 ? joined(`${name}/${only[0]}`, only[1]) : [name, folder];
}

export function StatusMark({ status }: { status: string }): VNode {
  return (
    <abbr class={`mark ${status}`} title={word(status)}>
      {status[0]?.toUpperCase()}
    </abbr>
  );
}

function Branch({ folder, pick }: { folder: Folder; pick: (path: string) => void }): VNode {
  return (
    <ul>
      {[...folder.folders]
        .map(([name, inner]) => joined(name, inner))
        .map(([name, inner]) => (
          <li key={`${name}/`}>
            <details open>
              <summary>{revealed(name)}</summary>
              <Branch folder={inner} pick={pick} />
            </details>
          </li>
        ))}
      {folder.files.map((file) => (
        <li key={file.path}>
          <button type="button" class="plain" title={revealed(file.path)} onClick={() => pick(file.path)}>
            <StatusMark status={file.status} />
            <span>{revealed(file.path.split("/").at(-1) ?? "")}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Puts files in the order in which the tree shows them. */
export function inTreeOrder(files: FileChange[]): FileChange[] {
  const flatten = (folder: Folder): FileChange[] => [...[...folder.folders.values()].flatMap(flatten), ...folder.files];
  return flatten(grow(files));
}

export function FileTree({ files, pick }: { files: FileChange[]; pick: (path: string) => void }): VNode {
  return <Branch folder={grow(files)} pick={pick} />;
}
