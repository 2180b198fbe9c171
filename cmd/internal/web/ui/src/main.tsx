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

// The cookie has the token by now, so it need not stay in the address bar or the history.
history.replaceState(null, "", location.pathname + location.hash);
followJournal();
render(<App />, document.getElementById("app") ?? document.body);
