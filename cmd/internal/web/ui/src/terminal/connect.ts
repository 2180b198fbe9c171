// Joins an xterm.js terminal to a session. The server sends screens, not a byte
// stream, so a page that comes late or comes back sees what is there now.
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import type { Failure } from "../state/api";
import { address } from "../state/route";
import { token } from "../state/token";

export type TerminalState = { phase: "connecting" | "live" | "ended"; error?: Failure; logGone?: boolean };
type Message = { type: "screen"; columns: number; rows: number; paint?: string } | { type: "ended"; logGone?: boolean } | { type: "error"; error: Failure };

const retryMs = 1000;
const pieceBytes = 32 << 10;
const fontSizeMax = 13;
const fontSizeMin = 10;

/** False leaves a key to the browser: F6 to get out, paste, and copy while text is selected. */
function takesKey(terminal: Terminal, e: KeyboardEvent): boolean {
  const key = e.ctrlKey && !e.altKey ? e.key.toLowerCase() : "";
  if (e.key === "F6") {
    e.preventDefault();
    terminal.element?.closest<HTMLElement>(".pane")?.querySelector<HTMLElement>(".leave")?.focus();
    return false;
  }
  if (key === "c" && terminal.hasSelection()) {
    setTimeout(() => terminal.clearSelection()); // So that the next Ctrl-C interrupts.
    return false;
  }
  return key !== "v";
}

/** A frame that is shorter than the screen follows the last row that holds anything, unless it is being read. */
function showLastRow(terminal: Terminal, box: HTMLElement): void {
  let rows = terminal.rows;
  while (rows > 1 && !terminal.buffer.active.getLine(rows - 1)?.translateToString(true).trim()) {
    rows--;
  }
  const frame = box.parentElement;
  if (frame && !frame.matches(":hover")) {
    frame.scrollTop = (box.clientHeight * (rows + 1)) / terminal.rows - frame.clientHeight;
  }
}

/** A terminal that can be typed in asks the session for the size of its box. Any other shrinks its font to fit. */
export function connect(box: HTMLElement, sessionId: string, typing: boolean, report: (state: TerminalState) => void): () => void {
  const style = getComputedStyle(box);
  const terminal = new Terminal({
    fontFamily: style.fontFamily,
    fontSize: fontSizeMax,
    scrollback: 0,
    disableStdin: !typing,
    cursorInactiveStyle: typing ? "outline" : "none",
    theme: { background: style.backgroundColor, foreground: style.color },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(box);
  terminal.attachCustomKeyEventHandler((e) => typing && takesKey(terminal, e));
  terminal.attachCustomWheelEventHandler(() => typing && terminal.modes.mouseTrackingMode !== "none");
  if (terminal.textarea && !typing) {
    terminal.textarea.tabIndex = -1;
  }

  let socket: WebSocket;
  let retry = 0;
  let over = false;
  let painted = false;
  const send = (data: string | Uint8Array): void => void (socket.readyState === WebSocket.OPEN && socket.send(data));
  const sendKeys = (bytes: Uint8Array): void => {
    for (let from = 0; from < bytes.length; from += pieceBytes) {
      send(bytes.subarray(from, from + pieceBytes));
    }
  };
  const room = (): { columns?: number; rows?: number } => {
    const size = fit.proposeDimensions();
    return size && size.cols > 0 ? { columns: size.cols, rows: size.rows } : {};
  };
  const adapt = (): void => {
    const { columns } = room();
    if (columns && typing) {
      send(JSON.stringify(room()));
    } else if (columns) {
      const fitting = Math.floor((4 * (terminal.options.fontSize ?? fontSizeMax) * columns) / terminal.cols) / 4;
      terminal.options.fontSize = Math.max(fontSizeMin, Math.min(fontSizeMax, fitting));
    }
  };
  const show = (message: Message): void => {
    if (message.type !== "screen") {
      over = message.type === "ended";
      report({ phase: over ? "ended" : "connecting", error: message.type === "error" ? message.error : undefined, logGone: message.type === "ended" && message.logGone });
      return;
    }
    if (!painted) {
      painted = true;
      report({ phase: "live" });
    }
    if (message.columns !== terminal.cols || message.rows !== terminal.rows) {
      terminal.resize(message.columns, message.rows);
      if (!typing) {
        adapt();
      }
    }
    terminal.write(message.paint ?? "", () => typing || showLastRow(terminal, box));
  };
  const open = (): void => {
    socket = new WebSocket(`ws://${location.host}${address(["api", "sessions", sessionId, "terminal"], { ...(typing ? room() : { readOnly: true }), token: token() })}`);
    socket.onopen = () => {
      painted = false;
      terminal.reset();
      adapt();
    };
    socket.onmessage = ({ data }) => show(JSON.parse(data) as Message);
    socket.onclose = () => {
      if (!over) {
        report({ phase: "connecting" });
        retry = window.setTimeout(open, retryMs);
      }
    };
  };
  terminal.onData((keys) => sendKeys(new TextEncoder().encode(keys)));
  terminal.onBinary((keys) => sendKeys(Uint8Array.from(keys, (key) => key.charCodeAt(0))));
  let width = 0;
  const watcher = new ResizeObserver(() => {
    // The height of a box that is only watched follows its font.
    if (typing || box.clientWidth !== width) {
      width = box.clientWidth;
      requestAnimationFrame(() => over || adapt());
    }
  });
  open();
  watcher.observe(box);
  return () => {
    over = true;
    clearTimeout(retry);
    watcher.disconnect();
    socket.onmessage = null;
    // Closing a socket that is still opening would log an error.
    socket.onopen = () => socket.close();
    if (socket.readyState === WebSocket.OPEN) {
      socket.close();
    }
    terminal.dispose();
  };
}
