package adapters

import (
	"strings"
	"testing"
)

func viewOf(screen string, cursorHidden bool) View {
	lines := strings.Split(screen, "\n")
	return View{Lines: lines, CursorRow: len(lines) - 1, CursorHidden: cursorHidden}
}

func TestDialogsAreRecognised(t *testing.T) {
	scrolling := []string{
		"Overwrite? [y/N] ", "Continue (Y/n)?\n", "Continue? [Y/n]\n(default: yes)\n", "Sure? (yes/no/[fingerprint])? ", "Stage this hunk [y,n,q,a,d,?]? ", "Ok to proceed? (y) ",
		"Add file? (Y)es/(N)o [Yes]: ", "Apply? y/n\n> ", "Enter passphrase for key '/k': ", "Press Enter to continue...",
		"Do you trust the files in this folder?\n", "Allow rm -r build? ", "Do you want to proceed?\n> ",
		"Trust this folder?\n1. Yes\n2. No\n", "Trust this folder?\n  1) Yes, continue\n  2) No, quit\n> ", "Model:\n1. fast\n2. slow\nChoose one: ",
		"Do you trust this project?\nIt may run code.\n> Yes, I trust this folder\n  No, exit\n↑/↓ Navigate · enter Confirm\n",
		"Run the tests?\n[Yes]  [No]\n", "Pick a theme\n❯ dark\n  light\nEnter to select",
		"Do you trust the files in this folder?\n\n/tmp/x\n\n[Y] Yes  [N] No: ", "Only 'yes' will be accepted.\n\n  Enter a value: ",
		"Do you accept the terms? Please enter yes or no.\n>>> ", "rm: remove write-protected regular file 'x'? ",
		"Type 'yes' to continue: ", "Enter your API token: ", "Username for 'https://example.invalid': ",
		"About to delete 14 files. Press Enter to continue", "About to delete 14 files. Press Enter to continue\n", "Press [ENTER] when ready\n> ",
		"Press any key . . . ", "Review the list and hit <Return> to start the task:", "To go on, press the space bar\n(or Ctrl-C to abort)\n",
		"[Enter] to continue, Ctrl-C to cancel", "WARNING: terminal is not fully functional\n-  (press RETURN)", "请按任意键继续. . .", "是否删除这些文件？",
		"Type yes to run the next command\n", "This drops the table. Type DELETE to confirm\n> ", "To confirm, type the name of the branch\n",
		"Branch [main]: ", "Run which command [make]? ", "package name: (demo) ", "Port (default 8080): ", "Target [default: prod] ", "? Project name: ",
		"--More--(42%)", "(END)", "a line of the log\n:", "lines 1-29", "Delete the task folder? ", "Ready to deploy? ", "Token: ", "1) a\n2) b\n#? ",
	}
	drawn := []string{
		"│ Allow execution of: 'rm'? │\n│ ● 1. Allow once │\n│   2. Allow always │\n│   3. No │\n╰──╯\n~/work (main)   no sandbox   a-model",
		"Edit it?\n❯ 1. Yes\n  2. Yes, and do not ask again for\n     this folder\n  3. No, and say what to\n     do instead\n\nEsc to cancel",
		"Permission required\n$ rm x\nAllow once   Allow always   Reject",
		"Trust this folder?\nFiles here may run code.\nA line more.",
	}
	for _, adapter := range Builtin() {
		if adapter.read != nil {
			continue // It knows its screen, and prose there is no dialog.
		}
		for i, screen := range append(scrolling, drawn...) {
			if reading := adapter.Read(viewOf("earlier output\n"+screen, i >= len(scrolling))); reading.Activity != Blocked || reading.Question == "" {
				t.Errorf("%s missed %q", adapter.ID, screen)
			}
		}
	}
}

func TestProseAndAnsweredDialogsDoNotBlock(t *testing.T) {
	for _, screen := range []string{
		"", "> ", "ready\n", "What do you want to do? ", "Enter your task: ", "You: ", "These are the files:\n",
		"It asks Do you want to proceed? [y/N] before deleting.\n> ", "I added the \"Do you trust this folder?\" dialog.\n",
		"Done. Would you like to add tests?\n> ", "Overwrite? [y/N] y\nwritten\n", "Overwrite? [y/N]\nwritten\n> ",
		"Trust this folder?\n> 1. Yes\n  2. No\n1\ntrusted\nready\n", "I did this:\n1. Read the code\n2. Fixed it\n> ",
		"Do you want to proceed?\n1. Yes\n2. No\n\n› Ask Codex to do anything\n\n? for shortcuts",
		"› 1. Fix it\n  2. Test it\n• Done\n│ > │\n~/work", "No changes\nAllow me to explain\n", "Press Enter to send, Esc to cancel\n> ",
		"Type your task and press Enter: ", "Type a message, then press Enter\n> ", "Users can now press Enter to continue.\n", "Type exit to quit\n> ",
		"It prints \"Press Enter to continue\" first.\n", "Press Enter to continue\ndeleted\n> ", "Type /help for help\n> ", "In [1]: ", "[me@host repo]$ ",
		"agent [main]> ", "(venv) $ ", "Progress: [####  ]", "Is there anything else? ", "How can I help? ", "Ready for the next task? ", "? for shortcuts",
		"Should I add tests?\n> ", "Enter your task [none]: ", "Tests: (3 passed)\n", "and more\n",
	} {
		if reading := generic().Read(viewOf(screen, false)); reading.Activity == Blocked {
			t.Errorf("%q blocks", screen)
		}
	}
}

// The rows are those of Codex 0.177.3 in a worktree. Its question does not end its row.
func TestCodexTrustDialogBlocksThoughCodexIsIdle(t *testing.T) {
	view := viewOf(`/repo/.agent-bus/worktrees/task-greet
Note: You’re in a subdirectory of a Git project. Trusting will apply to the repository root:
/repo
Trust this folder? Codex can read, edit, and run files here, subject to your permission settings. Folder settings
can run code automatically, even without a model request. Continue only if you trust these files. Your trust
decision will be saved.
› 1. Trust and continue
2. Back to Agent Command Center
enter continue · esc back · ^c quit`, true)
	view.Report = "idle"
	if got := codex().Read(view); got.Activity != Blocked || !strings.Contains(got.Question, "Trust this folder?") || !strings.Contains(got.Question, "1. Trust and continue") {
		t.Errorf("%+v", got)
	}
}

func TestCodexSignals(t *testing.T) {
	for want, views := range map[Activity][]View{
		Unknown: {{Title: "repo"}, {Report: "clear"}},
		Idle:    {{Report: "idle"}, {Report: "done", Title: "⠋ repo"}, {Report: "error"}},
		Busy:    {{Report: "working"}, {Title: "⠋ repo"}},
		Blocked: {{Report: "blocked"}, {Report: "working", Title: "[ ! ] Action Required"}, {Report: "idle", Lines: []string{"Hooks need review"}}},
	} {
		for _, view := range views {
			if got := codex().Read(view); got.Activity != want || (got.Question != "") != (want == Blocked) {
				t.Errorf("%+v gives %+v", view, got)
			}
		}
	}
}

func TestNeedsLogin(t *testing.T) {
	for output, want := range map[string]bool{
		"Error: not logged in": true, "Invalid API key · Please run /login": true, "Please run `codex login`": true,
		"OPENAI_API_KEY is not set": true, "Missing environment variable: `OPENAI_API_KEY`.": true, "status 401 Unauthorized": true,
		"You have hit your usage limit": false, "Implemented the login page": false, "": false,
		"test: not logged in\n" + strings.Repeat("ok\n", 20) + "panic": false,
	} {
		if NeedsLogin(output) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}
