import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import type { DiffResult, LineComment } from "../api.gen";
import { carryOn } from "../kit/Action";
import { Form, Tick, type Values } from "../kit/Form";
import { Empty, Loaded } from "../kit/States";
import { act, begin } from "../state/api";
import { useDraft } from "../state/draft";
import { useQuery } from "../state/query";
import { canAct, isAfar } from "../state/repository";
import { t } from "../text/language";
import { Comments } from "./comments";
import { Diff, patchBytes, type Source } from "./Diff";

/** What awaits a decision, with its commit where only one can be meant. A graph's feedback can be kept to some of its subtasks. */
export type Reviewable = { taskId: string; subtaskIds?: string[]; approvable: boolean; overrules?: boolean; commit?: string | null };

/** The diff and the work are asked for apart, so for a moment they can be of different rounds. */
function isAbout(diff: DiffResult, { commit }: Reviewable): boolean {
  return !commit || commit === diff.to;
}

async function rework({ taskId, subtaskIds }: Reviewable): Promise<void> {
  if (subtaskIds) {
    await act("task.graph-resume", { taskId });
  }
  await begin(subtaskIds ? "run" : "task.dispatch", { taskId });
}

/** The decision names the commit that was on the page, so it cannot fall on work that came later. */
function Review({ work, diff, source }: { work: Reviewable; diff: DiffResult; source: Source }): VNode {
  const [draft, setDraft] = useDraft<{ commit?: string | null; comments: LineComment[] }>(`review ${work.taskId}`, { comments: [] });
  const superseded = draft.commit !== undefined && draft.commit !== diff.to;
  const all = superseded ? [] : draft.comments;
  const set = (comments: LineComment[]): void => setDraft({ commit: diff.to, comments });
  useEffect(() => void (draft.commit ?? set([])), []);
  const [feedback, setFeedback] = useDraft(`feedback ${work.taskId}`, "");
  const [recipient, setRecipient] = useDraft(`recipient ${work.taskId}`, "");
  const [restart, setRestart] = useDraft(`restart ${work.taskId}`, true);
  const comments = all.filter((comment) => comment.body.trim());
  const submit = async ({ decision }: Values): Promise<void> => {
    const changes = decision === "CHANGES_REQUESTED";
    const subtaskIds = changes && feedback.trim() ? work.subtaskIds?.filter((id) => !recipient || id === recipient) : undefined;
    await act(work.subtaskIds ? "task.graph-review" : "task.review", { taskId: work.taskId, decision, feedback, commit: diff.to, comments, subtaskIds });
    setDraft({ comments: [] });
    setFeedback("");
    setRecipient("");
    if (changes && restart) {
      await carryOn(t("The review is recorded, but the next round did not start"), () => rework(work));
    }
  };
  const buttons = (
    <>
      <small>{comments.length ? t("Line comments: {n}. They ask for changes, so remove them to approve.", { n: comments.length }) : t("Click a line's number to comment on it.")}</small>
      {work.subtaskIds && feedback.trim() && (
        <select name="subtask" value={recipient} onChange={(e) => setRecipient(e.currentTarget.value)} aria-label={t("Who gets the feedback")}>
          <option value="">{t("Feedback for every subtask")}</option>
          {work.subtaskIds.map((id) => (
            <option key={id} value={id}>
              {t("Feedback for {id}", { id })}
            </option>
          ))}
        </select>
      )}
      <Tick name="restart" label={t("Start the rework at once")} ticked={restart} onTick={setRestart} />
      <button type="submit" name="decision" value="CHANGES_REQUESTED" disabled={!feedback.trim() && comments.length === 0}>
        {t("Request changes")}
      </button>
      <button type="submit" name="decision" value="REVIEW_APPROVED" class={work.overrules ? "" : "primary"} disabled={comments.length > 0 || !work.approvable}>
        {work.overrules ? t("Approve anyway") : t("Approve")}
      </button>
    </>
  );
  const earlier = draft.comments.filter((comment) => comment.body.trim()).map(({ path, line, body }) => `${path}:${line}: ${body}`);
  const goOn = (): void => {
    setFeedback([feedback, ...earlier].filter(Boolean).join("\n"));
    set([]);
  };
  return (
    <Comments.Provider value={useMemo(() => (superseded ? undefined : { all, set }), [draft, diff.to])}>
      {useMemo(() => <Diff diff={diff} source={source} />, [diff])}
      <div class="review">
        {superseded ? (
          <div class="actions" role="alert">
            <strong>{t("This is a newer commit than the one that you were reading.")}</strong>
            <small>{earlier.length > 0 && t("Your line comments move into the feedback.")}</small>
            <button type="button" data-superseded onClick={goOn}>
              {t("Review this one")}
            </button>
          </div>
        ) : (
          <Form name="review" submit={submit} buttons={buttons}>
            <textarea name="feedback" rows={1} value={feedback} placeholder={t("Feedback on the whole")} aria-label={t("Feedback on the whole")} onInput={(e) => setFeedback(e.currentTarget.value)} />
          </Form>
        )}
      </div>
    </Comments.Provider>
  );
}

type Props = { taskId: string; subtaskId?: string; graph?: boolean; review?: Reviewable; unready: VNode };

/** The diff of a task, subtask or graph, with the review if one is due. Unready is shown while there is none. */
export function Changes({ taskId, subtaskId, graph, review, unready }: Props): VNode {
  const source = { path: [graph ? "graphs" : "tasks", taskId, "diff"], params: { subtaskId } };
  const query = useQuery<DiffResult>(isAfar.value ? null : source.path, { subtaskId, maxBytes: patchBytes }, (event) => event.taskId === taskId && (!subtaskId || event.subtaskId === subtaskId));
  if (isAfar.value) {
    return <Empty icon="task" title={t("Terminals and diffs are only on the coordinator's machine.")} />;
  }
  if (query.error?.code === "TASK_STATE_CONFLICT") {
    return unready;
  }
  return <Loaded query={query}>{(diff) => (review && canAct.value && isAbout(diff, review) ? <Review work={review} diff={diff} source={source} /> : <Diff diff={diff} source={source} />)}</Loaded>;
}

export function NotStarted(): VNode {
  return <Empty icon="task" title={t("No agent has started on this yet.")} />;
}
