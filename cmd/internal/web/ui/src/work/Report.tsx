import type { VNode } from "preact";
import type { AccountResult } from "../api.gen";
import { Card } from "../kit/Layout";
import { Loaded } from "../kit/States";
import { CopyButton } from "../kit/Text";
import { concerning, useQuery } from "../state/query";
import { t } from "../text/language";

export function Report({ taskId }: { taskId: string }): VNode {
  return (
    <Loaded query={useQuery<AccountResult>(["tasks", taskId, "report"], {}, concerning(taskId))}>
      {({ markdown }) => (
        <Card title={t("Markdown for a pull request")} aside={<CopyButton text={markdown}>{t("Copy")}</CopyButton>}>
          <pre class="prose">{markdown}</pre>
        </Card>
      )}
    </Loaded>
  );
}
