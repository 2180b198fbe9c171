import type { VNode } from "preact";
import type { CheckResult, CheckRun } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Notice } from "../kit/States";
import { Output, Paths, Prose } from "../kit/Text";
import { commandLine, duration } from "../text/format";
import { t } from "../text/language";

function stateOf({ passed, flaky, excused, testChange }: CheckResult): string {
  if (passed) {
    return testChange ? "DECLARED" : flaky ? "FLAKY" : "PASSED";
  }
  return excused ? "EXCUSED" : "FAILED";
}

export function Checks({ run }: { run?: CheckRun | null }): VNode | null {
  // The set-up command and the base's tests have results, though they are no checks.
  const names = run ? [...new Set([...run.names, ...run.results.map((result) => result.name)])] : [];
  return run ? (
    <div class="checks-run">
      {names.map((name) => {
        const result = run.results.find((found) => found.name === name);
        return (
          <details key={name} open={result && stateOf(result) === "FAILED"} data-check={name}>
            <summary>
              <Badge state={result ? stateOf(result) : run.state === "FAILED" ? "CANCELLED" : run.state} />
              <strong>{name}</strong>
              <code>{result && commandLine(result.command)}</code>
              <small class="number">{result && (result.timedOut ? t("out of time") : duration(result.durationMs))}</small>
            </summary>
            {result?.obstacle && <Prose text={`${name} ${result.obstacle}`} />}
            {result?.testChange && <Paths paths={result.testChange.paths} />}
            <Output text={result?.output || t("Nothing had been printed.")} />
            {result?.truncated && result.logPath && <small>{t("The whole output is in {path}", { path: result.logPath })}</small>}
            {result?.confinement && <small>{t("Confinement: {level}", { level: result.confinement })}</small>}
          </details>
        );
      })}
    </div>
  ) : null;
}

/** What green does not mean for a task or graph. */
export function Caveats({ of }: { of?: { caveats?: string[] } }): VNode | null {
  return of?.caveats ? (
    <Notice tone="ask">
      {of.caveats.map((caveat) => (
        <p key={caveat} class="prose" data-caveat>
          {caveat}
        </p>
      ))}
    </Notice>
  ) : null;
}
