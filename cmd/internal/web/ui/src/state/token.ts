// The token is kept in this origin's storage. A cookie would go to every other port of the host too.

const key = "token";
/** The server puts the token in the page whose address had it, or had the ticket for it. */
const given = document.querySelector<HTMLMetaElement>("meta[name=token]")?.content ?? "";

/** Keeps the token, and takes it out of the address bar and the history. */
export function keepToken(): void {
  try {
    if (given) {
      localStorage.setItem(key, given);
    }
  } catch {
    // With storage full or forbidden, the token lasts as long as the page.
  }
  history.replaceState(null, "", location.pathname + location.hash);
}

/** It is read each time, since another tab may have opened the address of a server that was started again. */
export function token(): string {
  try {
    return localStorage.getItem(key) ?? given;
  } catch {
    return given;
  }
}
