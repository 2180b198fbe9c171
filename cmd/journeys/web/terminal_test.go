//go:build unix

package web_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// openShell gives a session of the agent that AddShell describes.
func openShell(r *apptest.Repo) schemas.SessionID {
	r.T.Helper()
	if !r.Exists(r.Bin + "/shell-agent") {
		r.AddShell("shell")
	}
	return apptest.Get[api.SessionOpenResult](r, "session", "open", "shell").Session.ID
}

// terminal is a session's socket.
type terminal struct {
	*websocket.Conn
	r   *apptest.Repo
	ctx context.Context
	// painted is all that has come, and size that of the latest screen.
	painted string
	size    sessions.Size
}

func (s site) attach(id schemas.SessionID, query string) *terminal {
	s.r.T.Helper()
	ctx, cancel := context.WithTimeout(s.r.T.Context(), apptest.Patience)
	s.r.T.Cleanup(cancel)
	conn, _, err := websocket.Dial(ctx, s.Origin+"/api/sessions/"+string(id)+"/terminal"+query, &websocket.DialOptions{
		HTTPHeader: http.Header{"Authorization": {"Bearer " + s.Token}},
	})
	s.r.Must(err)
	conn.SetReadLimit(-1)
	s.r.T.Cleanup(func() { _ = conn.CloseNow() })
	return &terminal{Conn: conn, r: s.r, ctx: ctx}
}

// until reads messages until holds does, which is given the latest one's type.
func (t *terminal) until(what string, holds func(kind string) bool) {
	t.r.T.Helper()
	var message struct {
		sessions.Size
		Type  string `json:"type"`
		Paint string `json:"paint"`
	}
	for !holds(message.Type) {
		_, data, err := t.Read(t.ctx)
		if err != nil {
			t.r.T.Fatalf("%s never came: %v, after %q", what, err, t.painted)
		}
		message.Paint = ""
		t.r.Must(schemas.Unmarshal(data, &message))
		if message.Type == "screen" {
			t.painted, t.size = t.painted+message.Paint, message.Size
		}
	}
}

func (t *terminal) shows(text string) {
	t.r.T.Helper()
	t.until(text, func(string) bool { return strings.Contains(t.painted, text) })
}

func (t *terminal) ends() {
	t.r.T.Helper()
	t.until("the end", func(kind string) bool { return kind == "ended" })
}

func (t *terminal) types(keys string) {
	t.r.T.Helper()
	t.r.Must(t.Write(t.ctx, websocket.MessageBinary, []byte(keys)))
}

func (t *terminal) says(text string) {
	t.r.T.Helper()
	t.r.Must(t.Write(t.ctx, websocket.MessageText, []byte(text)))
}

func TestTerminalTakesKeysSizesAndInterrupts(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s, id := serve(r, "web"), openShell(r)
	term := s.attach(id, "?columns=90&rows=20")
	term.shows(apptest.ShellReady)
	term.types("$ echo 你好$((6*7)); stty size\r")
	term.shows("你好42")
	term.shows("20 90")

	for _, nonsense := range []string{"echo", "{}", `{"columns":"wide"}`} {
		term.says(nonsense)
	}
	term.says(`{"columns":70,"rows":25}`)
	term.until("the new size", func(string) bool { return term.size == sessions.Size{Columns: 70, Rows: 25} })
	term.types("$ stty size; sleep 600\r")
	term.shows("25 70")
	term.types("\x03")
	term.shows(apptest.ShellInterrupted)

	// The socket leads to the session's host, and not through the daemon.
	r.KillDaemon()
	term.types("$ echo still$((1+1))\r")
	term.shows("still2")
	s.attach(id, "").shows("still2")
	term.types("$ exit\r")
	term.ends()

	r.Await(apptest.Is[schemas.SessionEnded])
	late := s.attach(id, "")
	late.shows("still2")
	late.ends()
	apptest.Contains(t, "the output", get[api.SessionReadResult](s, "/api/sessions/"+string(id)+"/output").Output.Output, "你好42\n")
}

func TestViewOnlyTerminalsRefuseInput(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	inspector, workspace, id := serve(r, "inspector"), serve(r, "web"), openShell(r)
	const size = "?columns=40&rows=10"
	for _, viewer := range []*terminal{inspector.attach(id, size), inspector.attach(id, size+"&readOnly=false"), workspace.attach(id, size+"&readOnly=true")} {
		viewer.shows(apptest.ShellReady)
		viewer.types("$ touch typed\r\x03")
		viewer.says(`{"columns":50,"rows":12}`)
		// The pong shows that the server has dealt with all before it.
		go func() {
			for err := error(nil); err == nil; {
				_, _, err = viewer.Read(viewer.ctx)
			}
		}()
		r.Must(viewer.Ping(viewer.ctx))
	}
	watcher := inspector.attach(id, "")
	r.Do("session", "write", string(id), "$ stty size")
	watcher.shows("30 120")
	if r.Exists("typed") || strings.Contains(watcher.painted, "touch") || strings.Contains(watcher.painted, apptest.ShellInterrupted) {
		t.Errorf("a viewer's keys arrived: %q", watcher.painted)
	}
}

func TestViewersAreSentNoQueryAndNoSecret(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s, id := serve(r, "web"), openShell(r)
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	script := r.Write(r.Scratch+"/prints", `printf '\033]52;c;aGk=\007\033]11;?\007\033[6n\033[c'; printf `+secret[:12]+`; printf '`+secret[12:]+`\nall printed\n'`)
	live := s.attach(id, "")
	r.Do("session", "write", string(id), "$ . "+script)
	live.shows("all printed")
	later := s.attach(id, "")
	later.shows("all printed")
	for _, text := range []string{live.painted, later.painted, s.Send(http.MethodGet, "/api/sessions/"+string(id)+"/output?cursor=0", "").Body} {
		for _, part := range []string{"\x1b]", "\x1b[6n", "\x1b[c", secret} {
			if strings.Contains(text, part) {
				t.Errorf("%q is in %q", part, text)
			}
		}
	}
}

func TestAPasteIsBounded(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s, id := serve(r, "web"), openShell(r)
	term := s.attach(id, "")
	term.shows(apptest.ShellReady)
	term.types("$ stty raw -echo; echo taking$((1+1)); head -c 262144 | wc -c; stty -raw echo\r")
	term.shows("taking2")
	term.painted = ""
	term.types(strings.Repeat("x", schemas.TextBytesMax))
	term.until("the count", func(string) bool { return strings.Count(term.painted, "262144") > 0 })

	_ = term.Write(term.ctx, websocket.MessageBinary, make([]byte, 2*schemas.TextBytesMax)) // It may be cut short.
	var err error
	for err == nil {
		_, _, err = term.Read(term.ctx)
	}
	apptest.Same(t, "the socket's end", websocket.CloseStatus(err), websocket.StatusMessageTooBig)
	again := s.attach(id, "")
	again.types("$ echo alive$((1+1))\r")
	again.shows("alive2")
}

func TestATerminalSaysThatItsLogIsGone(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := openShell(r)
	r.Do("session", "close", string(id), "--no-graceful")
	r.Do("gc", "--older-than", "0")
	gone := serve(r, "web").attach(id, "")
	_, message, err := gone.Read(gone.ctx)
	r.Must(err)
	apptest.Contains(t, "the only message", string(message), `"type":"ended"`, `"logGone":true`)
}
