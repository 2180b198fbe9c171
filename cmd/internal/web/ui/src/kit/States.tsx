// What a page shows in place of its content: nothing yet, nothing at all, or an error.
import type { ComponentChildren, VNode } from "preact";
import type { Failure } from "../state/api";
import type { Query } from "../state/query";
import { at, linkHere } from "../state/route";
import { t } from "../text/language";
import type { Tone } from "./Badge";
import { Icon, type IconName } from "./Icon";
import { Output, Paths } from "./Text";

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <div class={`notice ${tone}`}>{children}</div>;
}

export function Problem({ error, children }: { error?: Failure | null; children?: ComponentChildren }): VNode | null {
  return error ? (
    <div class="notice bad problem" role="alert" data-code={error.code}>
      <strong>{error.message}</strong>
      {error.faults?.map((fault, i) => <p key={i}>{`${fault.path}: ${fault.message}`}</p>)}
      {error.paths && <Paths paths={error.paths} />}
      <Output text={error.details} />
      {error.hint && <p>{error.hint}</p>}
      <code class="faint">{error.code}</code>
      {children}
    </div>
  ) : null;
}

/** Shows a query's answer, once there is one. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }): VNode {
  if (query.error?.code.endsWith("_NOT_FOUND") && at.value !== undefined) {
    return (
      <Empty icon="journal" title={t("This did not exist yet at event {n}.", { n: at.value })}>
        <a href={linkHere({ at: undefined })}>{t("Back to now")}</a>
      </Empty>
    );
  }
  if (query.error) {
    return (
      <Problem error={query.error}>
        <button type="button" onClick={query.retry}>
          {t("Try again")}
        </button>
      </Problem>
    );
  }
  return query.data === undefined ? (
    <p class="loading" role="status">
      {t("Loading…")}
    </p>
  ) : (
    <>{children(query.data)}</>
  );
}
