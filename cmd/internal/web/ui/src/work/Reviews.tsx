import type { VNode } from "preact";
import type { Finding, RoutedComment } from "../api.gen";
import { Badge } from "../kit/Badge";
import { Card } from "../kit/Layout";
import { Ago, Commit, Prose } from "../kit/Text";
import { list, revealed } from "../text/format";
import { t } from "../text/language";

export type Review = { decision: string; feedback: string; decidedAt: string; commit: string | null; reviewer?: string; subtaskIds?: string[]; comments?: RoutedComment[]; summary?: string; findings?: Finding[] };

export function Reviews({ reviews }: { reviews: Review[] }): VNode | null {
  return reviews.length ? (
    <Card title={t("Reviews")}>
      {reviews.toReversed().map((review, i) => (
        <article key={i} class="entry">
          <header>
            <Badge state={review.decision} />
            {review.reviewer && <strong>{review.reviewer}</strong>}
            <Commit id={review.commit} />
            {review.subtaskIds?.[0] && <span>→ {list(review.subtaskIds)}</span>}
            <Ago time={review.decidedAt} />
          </header>
          <Prose text={review.feedback} />
          {review.summary && <Prose text={review.summary} />}
          {review.findings?.map((finding, j) => (
            <blockquote key={j}>
              <small>{[finding.blocking ? t("Blocks") : t("Does not block"), finding.subtaskId].filter(Boolean).join(" → ")}</small>
              <Prose text={finding.text} />
            </blockquote>
          ))}
          {review.comments?.map((comment, j) => (
            <blockquote key={j}>
              <code>{`${revealed(comment.path)}:${comment.line}`}</code> <small>→ {list(comment.subtaskIds)}</small>
              <Prose text={comment.body} />
            </blockquote>
          ))}
        </article>
      ))}
    </Card>
  ) : null;
}
