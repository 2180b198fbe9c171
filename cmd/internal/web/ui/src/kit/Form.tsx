import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../state/api";
import { refresh } from "../state/live";
import { Problem } from "./States";

/** A form's fields by name. A box that is not ticked is absent. */
export type Values = Record<string, string | undefined>;

export type Attempt = { busy: boolean; error?: Failure; run: (work: () => Promise<unknown>) => Promise<void> };

/** Runs one action at a time, and keeps its failure. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<{ busy: boolean; error?: Failure }>({ busy: false });
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (state.busy) {
      return;
    }
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (thrown) {
      setState({ busy: false, error: thrown as Failure });
    }
    refresh();
  };
  return { ...state, run };
}

/** Swallows the second click of a double one, which may land on a button that has only just appeared, or now stands for something else. */
export function dropSecondClick(e: MouseEvent): void {
  if (e.detail > 1 && (e.target as Element).closest("button")) {
    e.preventDefault();
    e.stopPropagation();
  }
}

type FormProps = { name: string; submit: (values: Values) => Promise<unknown>; buttons: ComponentChildren; children?: ComponentChildren };

/** What was typed stays when the action is refused. In a dialog, Ctrl-Enter submits from a text area too. */
export function Form({ name, submit, buttons, children }: FormProps): VNode {
  const attempt = useAttempt();
  return (
    <form
      class="form"
      data-form={name}
      aria-busy={attempt.busy}
      onSubmit={(e) => {
        e.preventDefault();
        const values = Object.fromEntries(new FormData(e.currentTarget, e.submitter)) as Values;
        void attempt.run(() => submit(values));
      }}
      onKeyDown={(e) => e.key === "Enter" && (e.ctrlKey || e.metaKey) && e.currentTarget.closest("dialog") && e.currentTarget.requestSubmit()}
    >
      {children}
      <Problem error={attempt.error} />
      <div class="actions" onClickCapture={dropSecondClick}>
        {buttons}
      </div>
    </form>
  );
}

export function Field({ label, help, children }: { label: string; help?: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {help && <small>{help}</small>}
    </label>
  );
}

export function Tick({ name, label, flag, ticked, onTick }: { name: string; label: string; flag?: string; ticked?: boolean; onTick?: (ticked: boolean) => void }): VNode {
  return (
    <label class="tick">
      <input type="checkbox" name={name} defaultChecked={ticked} onChange={(e) => onTick?.(e.currentTarget.checked)} />
      {label}
      {flag && <code>{flag}</code>}
    </label>
  );
}
