import { useMemo, useState } from "preact/hooks";

/** Like useState, but what a person has written outlasts a reload or a change of page. */
export function useDraft<T>(name: string, empty: T): [T, (value: T) => void] {
  const key = `draft:${name}`;
  const stored = useMemo(() => {
    try {
      return (JSON.parse(sessionStorage.getItem(key) ?? "null") as T | null) ?? empty;
    } catch {
      return empty;
    }
  }, [key]);
  const [edited, edit] = useState({ key, value: stored });
  const keep = (value: T): void => {
    edit({ key, value });
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      // With storage full or forbidden, the draft lasts as long as the page.
    }
  };
  return [edited.key === key ? edited.value : stored, keep];
}
