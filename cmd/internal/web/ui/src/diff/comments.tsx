import { createContext, type VNode } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { LineComment } from "../api.gen";
import { Icon } from "../kit/Icon";
import { t } from "../text/language";

/** The comments of a review that is being written. Without one, a diff takes none. */
export const Comments = createContext<{ all: LineComment[]; set: (all: LineComment[]) => void } | undefined>(undefined);

export function isOn(comment: LineComment, place: Omit<LineComment, "body">): boolean {
  return comment.path === place.path && comment.line === place.line && Boolean(comment.old) === Boolean(place.old);
}

/** What is typed is part of the review at once, so there is no step to forget. */
export function CommentBox({ comment }: { comment: LineComment }): VNode {
  const comments = useContext(Comments);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (comment.body === "" && box.current?.focus()), []);
  const edit = (body: string): void => comments?.set(comments.all.map((other) => (isOn(other, comment) ? { ...other, body } : other)));
  const remove = (): void => {
    box.current?.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    comments?.set(comments.all.filter((other) => !isOn(other, comment)));
  };
  const label = t("What should change on line {n}?", { n: String(comment.line) });
  return (
    <div class="comment">
      <textarea ref={box} name="comment" rows={2} value={comment.body} placeholder={label} aria-label={label} onInput={(e) => edit(e.currentTarget.value)} onKeyDown={(e) => e.key === "Escape" && !comment.body && remove()} />
      <button type="button" class="plain" aria-label={t("Remove the comment")} title={t("Remove the comment")} onClick={remove}>
        <Icon name="cross" />
      </button>
    </div>
  );
}
