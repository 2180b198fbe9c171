import type { VNode } from "preact";
import type { CheckRun } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Output, Prose } from "../kit/Text";
import { commandLine, duration } from "../text/format";
import { t } from "../text/language";

export function Checks({ run }: { run?: CheckRun | null }): VNode | null {
  return run ? (
    <div class="checks-run">
      {run.names.map((name) => {
        const result = run.results.find((found) => found.name === name);
        return (
          <details key={name} open={result?.passed === false} data-check={name}>
            <summary>
              <Badge state={result ? (result.passed ? "PASSED" : "FAILED") : run.state === "FAILED" ? "CANCELLED" : run.state} />
              <strong>{name}</strong>
              <code>{result && commandLine(result.command)}</code>
              <small class="number">{result && (result.timedOut ? t("out of time") : duration(result.durationMs))}</small>
            </summary>
            {result?.obstacle && <Prose text={`${name} ${result.obstacle}`} />}
            <Output text={result?.output || t("Nothing had been printed.")} />
            {result?.truncated && result.logPath && <small>{t("The whole output is in {path}", { path: result.logPath })}</small>}
            {result?.confinement && <small>{t("Confinement: {level}", { level: result.confinement })}</small>}
          </details>
        );
      })}
    </div>
  ) : null;
}
