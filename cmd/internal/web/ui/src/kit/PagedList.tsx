import type { ComponentChildren, VNode } from "preact";
import { useQuery } from "../state/query";
import { adjust, linkHere, type Params, route } from "../state/route";
import { t, word } from "../text/language";
import { Icon } from "./Icon";
import { Empty, Loaded } from "./States";

const pageSize = 50;

type Props<Result, Row extends { id: string | null }> = {
  path: string[];
  params?: Params;
  states: string[];
  rows: (result: Result) => Row[];
  empty: VNode;
  children: (rows: Row[]) => ComponentChildren;
};

/** A list that the daemon searches, filters and pages. The address keeps the last ID of each page before this one. */
export function PagedList<Result extends { total: number }, Row extends { id: string | null }>({ path, params, states, rows, empty, children }: Props<Result, Row>): VNode {
  const { search = "", status = "", after = "" } = route.value.params;
  const before = after.split(",").filter(Boolean);
  const query = useQuery<Result>(path, { ...params, search, status, after: before.at(-1), limit: pageSize });
  return (
    <>
      <div class="filters" role="search">
        <input type="search" name="search" value={search} placeholder={t("Search")} aria-label={t("Search")} onInput={(e) => adjust({ search: e.currentTarget.value, after: "" })} />
        <select name="status" value={status} aria-label={t("State")} onChange={(e) => adjust({ status: e.currentTarget.value, after: "" })}>
          <option value="">{t("Any state")}</option>
          {states.map((state) => (
            <option key={state} value={state}>
              {word(state)}
            </option>
          ))}
        </select>
        {query.error && after && <a href={linkHere({ after: "" })}>{t("First page")}</a>}
      </div>
      <Loaded query={query}>
        {(result) => {
          const page = rows(result);
          const first = before.length * pageSize;
          if (page.length === 0) {
            return search || status || after ? (
              <Empty icon="journal" title={t("Nothing matches.")}>
                <a href={linkHere({ search: "", status: "", after: "" })}>{t("Clear the filters")}</a>
              </Empty>
            ) : (
              empty
            );
          }
          return (
            <>
              {children(page)}
              <div class="pager">
                <span>{t("{first}–{last} of {total}", { first: first + 1, last: first + page.length, total: result.total })}</span>
                <button type="button" data-page="previous" disabled={before.length === 0} onClick={() => adjust({ after: before.slice(0, -1).join(",") })}>
                  <Icon name="left" />
                  {t("Previous")}
                </button>
                <button type="button" data-page="next" disabled={page.length < pageSize || first + page.length >= result.total} onClick={() => query.stale || adjust({ after: [...before, page.at(-1)?.id].join(",") })}>
                  {t("Next")}
                  <Icon name="right" />
                </button>
              </div>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
