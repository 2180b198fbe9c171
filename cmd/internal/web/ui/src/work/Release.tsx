import type { VNode } from "preact";
import type { Release } from "../api.gen";
import { Action } from "../kit/Action";
import { Badge } from "../kit/Badge";
import { Field, Tick } from "../kit/Form";
import { Card, Facts } from "../kit/Layout";
import { Notice, Problem } from "../kit/States";
import { Commit } from "../kit/Text";
import { act } from "../state/api";
import { useQuery } from "../state/query";
import type { Served } from "../state/repository";
import { list } from "../text/format";
import { t } from "../text/language";
import { BeforeRelease } from "./BeforeRelease";
import { Checks } from "./Checks";

const confirmation = "RELEASE_APPROVED";

/** The branch is asked for anew and then named, so that what moves is what the dialog showed. */
function BranchField(): VNode {
  const branch = useQuery<Served>(["repository"], {}, () => false).data?.repository.branch;
  return (
    <Field label={t("Branch")}>
      <input key={branch} name="into" defaultValue={branch ?? ""} required autoComplete="off" />
    </Field>
  );
}

/** The two steps of a release. The word is sent as it was typed: the daemon judges it. */
export function ReleaseAction({ taskId, commit, release }: { taskId: string; commit?: string | null; release?: Release | null }): VNode | null {
  if (!release) {
    return (
      <Action key="authorize" name="release" label={t("Release…")} confirm={t("Authorize")} look="primary" run={({ confirm, confirmTests }) => act("release.approve", { taskId, confirm, confirmTests })}>
        <p>{t("This authorizes the release of exactly the approved commit. It moves no branch yet.")}</p>
        <Facts rows={[[t("Commit"), <code>{commit}</code>]]} />
        <BeforeRelease taskId={taskId} />
        <Field label={t("Type {word} to confirm", { word: confirmation })}>
          <input name="confirm" required pattern={confirmation} autoComplete="off" spellcheck={false} />
        </Field>
      </Action>
    );
  }
  return release.state === "LANDED" ? null : (
    <Action key="land" name="land" label={t("Land…")} confirm={t("Land")} look="primary" run={({ into, squash, withBase }, closed) => act("release.land", { taskId, into, squash: Boolean(squash), withBase: Boolean(withBase) }, closed)}>
      <p>{t("This brings the commit into a local branch, and moves its files if it is checked out. Nothing is pushed.")}</p>
      <BranchField />
      <Tick name="squash" label={t("Only the work's own changes, as one commit")} flag="--squash" />
      <Tick name="withBase" label={t("Also bring the commits that the work started from")} flag="--with-base" />
      {release.state === "LANDING" && <Notice tone="busy">{t("The branch moves once the checks have passed. Cancel calls off a landing that began here.")}</Notice>}
    </Action>
  );
}

export function ReleaseFacts({ release }: { release?: Release | null }): VNode | null {
  return release ? (
    <Card title={t("Release")} aside={<Badge state={release.state} />}>
      <Facts rows={[[t("Commit"), <Commit id={release.commit} />], [t("Authorized by"), release.authorizedBy], [t("Landed in"), list(release.landed.map((landing) => landing.branch))]]} />
      <Checks run={release.checks} />
      <Problem error={release.lastError} />
    </Card>
  ) : null;
}
