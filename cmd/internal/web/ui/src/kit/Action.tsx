// Buttons that change something. None is shown in the Inspector, or in the past.
import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Failure } from "../state/api";
import { canAct } from "../state/repository";
import { t } from "../text/language";
import { dropSecondClick, Form, useAttempt, type Values } from "./Form";
import { Problem } from "./States";

function Dialog({ title, close, children }: { title: string; close: () => void; children: ComponentChildren }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const opened = dialog.current;
    opened?.showModal();
    return () => opened?.close(); // This gives the focus back.
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={close}>
      <h2 id={heading}>{title.replace(/…$/, "")}</h2>
      {children}
    </dialog>
  );
}

/** It lives outside the button, since the first step of an action often takes the button off the page. */
const refusal = signal<{ title: string; error: Failure } | undefined>(undefined);

export function Refusal(): VNode | null {
  const close = (): void => (refusal.value = undefined);
  return refusal.value ? (
    <Dialog title={refusal.value.title} close={close}>
      <div class="form">
        <Problem error={refusal.value.error} />
        <div class="actions">
          <button type="button" onClick={close}>
            {t("Close")}
          </button>
        </div>
      </div>
    </Dialog>
  ) : null;
}

/** Runs the later steps of an action, whose form may be gone by the time that one fails. */
export async function carryOn(title: string, steps: () => Promise<unknown>): Promise<void> {
  try {
    await steps();
  } catch (thrown) {
    refusal.value = { title, error: thrown as Failure };
  }
}

type Props = {
  name: string;
  label: string;
  look?: "primary" | "danger";
  /** The signal says that the dialog was closed, for an action that can be called off. */
  run: (values: Values, closed?: AbortSignal) => Promise<unknown>;
  /** With children, it asks first, in a dialog that holds them. */
  children?: ComponentChildren;
  confirm?: string;
};

export function Action({ name, label, look, run, children, confirm = label }: Props): VNode | null {
  const [asking, setAsking] = useState<AbortController>();
  const close = (): void => {
    asking?.abort();
    setAsking(undefined);
  };
  const attempt = useAttempt();
  if (!canAct.value) {
    return null;
  }
  const press = (e: MouseEvent): void => {
    dropSecondClick(e);
    if (e.defaultPrevented) {
      return;
    }
    if (children) {
      setAsking(new AbortController());
    } else {
      void attempt.run(() => carryOn(label, () => run({})));
    }
  };
  const buttons = (
    <>
      <button type="button" onClick={close}>
        {t("Cancel")}
      </button>
      <button type="submit" class={look === "danger" ? "primary danger" : "primary"}>
        {confirm}
      </button>
    </>
  );
  return (
    <>
      <button type="button" class={look} data-action={name} aria-busy={attempt.busy} onClick={press}>
        {label}
      </button>
      {asking && (
        <Dialog title={label} close={close}>
          <Form name={name} buttons={buttons} submit={(values) => run(values, asking.signal).then(close)}>
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}
