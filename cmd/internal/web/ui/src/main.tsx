import "@xterm/xterm/css/xterm.css";
import "./styles/theme.css";
import "./styles/shell.css";
import "./styles/kit.css";
import "./styles/pages.css";
import "./styles/graph.css";
import "./styles/diff.css";
import "./styles/terminal.css";
import { render } from "preact";
import { App } from "./shell/App";
import { followJournal } from "./state/live";
import { keepToken, token } from "./state/token";

keepToken();
if (token()) {
  followJournal();
  render(<App />, document.getElementById("app") ?? document.body);
} else {
  document.getElementById("app")?.remove();
  document.getElementById("locked")?.removeAttribute("hidden");
}
