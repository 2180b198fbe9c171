import type { VNode } from "preact";
import type { Evidence, ScopeAudit } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Card, Facts } from "../kit/Layout";
import { Ago, Commit, Paths, Prose } from "../kit/Text";
import { t, word } from "../text/language";
import { Checks } from "./Checks";

/** Each report of the agent's, latest first, with what was verified of it. */
export function Rounds({ evidence }: { evidence: Evidence[] }): VNode {
  return (
    <Card title={t("Rounds and evidence")}>
      {evidence.length === 0 && <p class="faint">{t("The agent has reported nothing yet.")}</p>}
      {evidence.toReversed().map((report) => (
        <article key={report.id} class="entry" data-round={report.round}>
          <header>
            <strong>{t("Round {n}", { n: report.round })}</strong>
            <Commit id={report.relatedCommit} />
            {report.noChanges && <span>{t("no changes")}</span>}
            {report.committedForAgent && <span>{report.hooksSkipped ? t("committed for the agent, without hooks") : t("committed for the agent")}</span>}
            <Ago time={report.createdAt} />
          </header>
          <Prose text={report.details} />
          <Facts
            rows={[
              [t("Changes tests"), report.changesTests && <Prose text={report.changesTests} />],
              [t("Left uncommitted"), report.uncommittedPaths && <Paths paths={report.uncommittedPaths} />],
              [t("Touched files of yours"), report.userPathsTouched && <Paths paths={report.userPathsTouched} />],
              [t("Has conflict markers"), report.markedPaths && <Paths paths={report.markedPaths} />],
              [t("Has edits of your stash"), report.stashedPaths && <Paths paths={report.stashedPaths} />],
            ]}
          />
          {report.hooksNotRun?.map((reason) => <Prose key={reason} text={reason} />)}
          <Checks run={report.checks} />
        </article>
      ))}
    </Card>
  );
}

export function Scope({ audit, intent }: { audit: ScopeAudit | null; intent?: string[] }): VNode {
  return (
    <Card title={t("Scope audit")} aside={audit && <Badge state={audit.drift ? "DRIFT" : "IN_SCOPE"} tone={audit.drift ? "ask" : "good"} />}>
      <Facts
        rows={[
          [t("Policy"), audit && word(audit.scopePolicy)],
          [t("May write"), intent ? (intent.length ? <Paths paths={intent} /> : t("Nothing")) : t("Not declared")],
          [t("Wrote outside"), audit?.drift && <Paths paths={audit.outsideIntentPaths} />],
          [t("Wrote"), audit?.actualPaths[0] && <Paths paths={audit.actualPaths} />],
        ]}
      />
    </Card>
  );
}
