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

/** An answer to a question is typed at once. Any other message waits until the agent can take it. */
export function Reply({ sessionId, answer }: { sessionId: string; answer: boolean }): VNode | null {
  const [input, setInput] = useDraft(`reply ${sessionId}`, "");
  const [outcome, setOutcome] = useState("");
  const submit = async (): Promise<void> => {
    const { delivery } = await act<SessionWriteResult>("session.write", { sessionId, input, answer });
    setOutcome(delivery.state === "queued" ? t("It will be typed once the agent can take it.") : (delivery.reason ?? t("Sent.")));
    setInput(delivery.state === "failed" ? input : "");
  };
  const label = answer ? t("Your answer, typed as keys and followed by Enter") : t("A message for the agent");
  return canAct.value ? (
    <div class="reply">
      <Form name="reply" submit={submit} buttons={<button type="submit">{answer ? t("Answer") : t("Send")}</button>}>
        <input name="input" required autoComplete="off" value={input} placeholder={label} aria-label={label} onInput={(e) => setInput(e.currentTarget.value)} />
      </Form>
      <small role="status">{input ? "" : outcome}</small>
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
      {open && !typing && <Reply sessionId={session.id ?? ""} answer={session.needsInput} />}
    </div>
  );
}

export function SessionById({ id, children }: { id: string; children: (session: Session) => VNode }): VNode {
  return <Loaded query={useQuery<SessionResult>(["sessions", id], {}, (event) => event.sessionId === id)}>{({ session }) => children(session)}</Loaded>;
}
