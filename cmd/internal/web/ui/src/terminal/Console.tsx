import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Session, SessionResult, SessionWriteResult } from "../api.gen";
import { isLive } from "../kit/Badge";
import { Form } from "../kit/Form";
import { Loaded } from "../kit/States";
import { act } from "../state/api";
import { useDraft } from "../state/draft";
import { useQuery } from "../state/query";
import { canAct } from "../state/repository";
import { t } from "../text/language";
import { Pane } from "./Pane";

/** For this long after an answer, an empty one is taken for a second press: nobody has read the next question yet. */
const rereadMs = 1500;
let answeredAt = -rereadMs;

/**
 * An answer to a question is typed at once. Any other message waits until the agent can take it.
 * Text stays what it was begun as: it never lands in a question that its writer has not seen. `question` is the open one's ID.
 */
export function Reply({ sessionId, question }: { sessionId: string; question?: string }): VNode | null {
  const [draft, setDraft] = useDraft<{ input: string; question?: string }>(`reply ${sessionId}`, { input: "" });
  const [outcome, setOutcome] = useState("");
  const { input } = draft;
  const meant = input ? draft.question : question;
  const answer = meant !== undefined;
  const submit = async (): Promise<void> => {
    if (answer && meant !== question) {
      setDraft({ input, question });
      setOutcome(t("Nothing was sent: that question is gone. Look at the terminal, then send it again if it still fits."));
      return;
    }
    if (answer && !input && performance.now() - answeredAt < rereadMs) {
      setOutcome(t("Nothing was sent: this is a new question. Read it, then answer."));
      return;
    }
    const { delivery } = await act<SessionWriteResult>("session.write", { sessionId, input, questionId: meant });
    if (answer) {
      answeredAt = performance.now();
    }
    setOutcome(delivery.state === "queued" ? t("It will be typed once the agent can take it.") : (delivery.reason ?? t("Sent.")));
    setDraft(delivery.state === "failed" ? draft : { input: "" });
  };
  const edit = (text: string): void => {
    setOutcome("");
    setDraft({ input: text, question: meant });
  };
  const label = answer ? t("Your answer, typed as keys and followed by Enter") : t("A message for the agent");
  return canAct.value ? (
    <div class="reply">
      <Form name="reply" submit={submit} buttons={<button type="submit">{answer ? t("Answer") : t("Send")}</button>}>
        <input name="input" required={!answer} autoComplete="off" value={input} placeholder={label} aria-label={label} onInput={(e) => edit(e.currentTarget.value)} />
      </Form>
      <small role="status">{outcome || (!answer && question !== undefined && t("This is a message, which waits until the question is answered. Empty the box to answer."))}</small>
    </div>
  ) : null;
}

/** One session's terminal. Typing is asked for, since it resizes the agent's screen and holds back the runtime's own input. */
export function Console({ session }: { session: Session }): VNode {
  const [typing, setTyping] = useState(false);
  const open = canAct.value && isLive(session);
  return (
    <div class="console">
      <Pane session={session} typing={typing}>
        {open && (
          <button type="button" data-action="type" aria-pressed={typing} onClick={() => setTyping(!typing)}>
            {typing ? t("Only watch") : t("Type here")}
          </button>
        )}
      </Pane>
      {open && !typing && <Reply sessionId={session.id ?? ""} question={session.questionId} />}
    </div>
  );
}

/** Early is for the one event of the past at which work names a session that the next event makes. */
export function SessionById({ id, early, children }: { id: string; early?: VNode; children: (session: Session) => VNode }): VNode {
  const query = useQuery<SessionResult>(["sessions", id], {}, (event) => event.sessionId === id);
  return early && query.error?.code === "SESSION_NOT_FOUND" ? early : <Loaded query={query}>{({ session }) => children(session)}</Loaded>;
}
