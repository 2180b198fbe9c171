// What a person should read before authorizing a release.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Credential, ReleaseResult, SharedChange } from "../api.gen";
import { Notice } from "../kit/States";
import { Output } from "../kit/Text";
import { attempt } from "../state/api";
import { t } from "../text/language";
import { Caveats } from "./Checks";

const placeOf = ({ kind, path, line, commit }: Credential): string => [kind, path && `${path}:${line}`, commit?.slice(0, 10)].filter(Boolean).join("  ");

function linesOf({ kind, name, was, now, commits = [] }: SharedChange): string[] {
  const shown = (value: string): string => (kind === "branch" || kind === "tag" ? value.slice(0, 10) : value) || "—";
  return [`${kind} ${name}: ${shown(was)} → ${shown(now)}`, ...commits.map((commit) => `    ${commit}`)];
}

/** It asks without the word, which authorizes nothing. */
export function BeforeRelease({ taskId }: { taskId: string }): VNode {
  const [found, setFound] = useState<Partial<ReleaseResult>>();
  useEffect(() => {
    void attempt<ReleaseResult>("release.approve", { taskId }).then((answer) => setFound(answer.data ?? answer.besides ?? {}));
  }, [taskId]);
  if (!found) {
    return <p role="status">{t("Loading…")}</p>;
  }
  const change = found.release?.testChange;
  return (
    <>
      <Caveats of={found.release} />
      {change && (
        <label class="tick">
          <input type="checkbox" name="confirmTests" value={change.id} required />
          {t("I have read this change of the tests, and want it")}
        </label>
      )}
      {found.release?.credentials && (
        <Notice tone="bad">
          <strong>{t("The work adds what look like tokens or private keys.")}</strong>
          <Output text={found.release.credentials.map(placeOf).join("\n")} />
        </Notice>
      )}
      {found.sharedChanges && (
        <Notice tone="busy">
          <strong>{t("Your repository has changed since the work began, by you or an agent.")}</strong>
          <Output text={found.sharedChanges.flatMap(linesOf).join("\n")} />
          <p>
            {t("To put it back:")} <code>coordinate-agents release restore {taskId}</code>
          </p>
        </Notice>
      )}
    </>
  );
}
