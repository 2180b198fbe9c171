package web

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/viewer"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// keysBytesMax bounds one message, and so one paste.
const keysBytesMax = schemas.TextBytesMax + 1<<10

// terminalMessage is what a terminal's socket sends: a screen, its end, or an error.
type terminalMessage struct {
	Type string `json:"type"`
	sessions.Size
	// Paint holds cursor moves, styles and input modes, and nothing that makes a terminal answer.
	Paint string         `json:"paint,omitzero"`
	Error *schemas.Error `json:"error,omitzero"`
	// LogGone is set at the end of a session whose log has been removed.
	LogGone bool `json:"logGone,omitzero"`
}

// terminalSocket shows one session to one page. It talks to the session's host,
// so it starts nothing, and outlasts the daemon.
type terminalSocket struct {
	*websocket.Conn
	attach   client.Attach
	readOnly bool
	paint    func(sessions.Frame) string
}

func (s *Server) terminal(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		sessions.Size
		ReadOnly bool `json:"readOnly"`
	}
	parameters, err := parametersOf(r)
	if err == nil {
		err = fill(&asked, parameters)
	}
	if err != nil {
		answer(w, client.Failed("session.attach", err))
		return
	}
	t := terminalSocket{readOnly: asked.ReadOnly || !s.Interactive}
	id := schemas.SessionID(r.PathValue("id"))
	found := s.call(r.Context(), "session.attach", &api.SessionAttachInput{Target: string(id), ReadOnly: t.readOnly})
	ended := found.Error != nil && found.Error.Code == schemas.CodeSessionNotHealthy
	if ended {
		found = s.call(r.Context(), "session.status", &api.SessionRef{SessionID: id})
	}
	known, err := client.Result[api.SessionResult](found)
	if !id.Valid() {
		err = schemas.Errorf(schemas.CodeSessionNotFound, "that is no session's ID").WithHint("/api/sessions lists them")
	}
	if err != nil {
		answer(w, client.Failed("session.attach", err))
		return
	}
	t.Conn, err = websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered.
	}
	defer func() { _ = t.Close(websocket.StatusNormalClosure, "") }()
	t.SetReadLimit(keysBytesMax)
	t.paint = viewer.Painter(t.readOnly)
	t.attach = s.client.Terminal(s.Root, known.Session)
	if !ended {
		err = t.follow(r.Context(), asked.Size)
	}
	switch {
	case ended || schemas.HasCode(err, schemas.CodeSessionNotHealthy):
		_ = t.send(r.Context(), terminalMessage{Type: "ended", LogGone: !s.showLast(r.Context(), t, known.Session)})
	case err == nil:
		_ = t.send(r.Context(), terminalMessage{Type: "ended"})
	default:
		_ = t.send(r.Context(), terminalMessage{Type: "error", Error: schemas.AsError(err)})
	}
}

// follow returns no error once the session has ended.
func (t terminalSocket) follow(parent context.Context, size sessions.Size) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	attachment, detach, err := t.attach(ctx, size, t.readOnly)
	if err != nil {
		return err
	}
	defer detach()
	// The goroutine ends when the caller closes the socket.
	go func() {
		defer cancel()
		t.passKeys(parent, attachment)
	}()
	for {
		frame, err := attachment.Next()
		if frame == nil {
			return err
		}
		if err := t.show(ctx, *frame); err != nil {
			return err
		}
	}
}

// passKeys takes a binary message as keys, and any other as a new size.
func (t terminalSocket) passKeys(ctx context.Context, attachment client.Viewer) {
	for {
		kind, data, err := t.Read(ctx)
		var size sessions.Size
		switch {
		case err != nil || t.readOnly:
		case kind == websocket.MessageBinary:
			for piece := range slices.Chunk(data, 32<<10) {
				if attachment.Type(piece) != nil {
					return
				}
			}
		case schemas.Unmarshal(data, &size) == nil && size != (sessions.Size{}):
			err = attachment.Resize(size)
		}
		if err != nil {
			return
		}
	}
}

// showLast shows the last screen of a session that has ended, as far as the log has it, and reports whether there is a log.
func (s *Server) showLast(ctx context.Context, t terminalSocket, session api.Session) (kept bool) {
	if session.Worker != "" {
		input := api.SessionReadInput{Screen: true}
		input.SessionID = session.ID
		read, _ := client.Result[api.SessionReadResult](s.call(ctx, "session.read", &input)) // Without it, the screen stays empty.
		if read.Screen != nil {
			size := sessions.Size{Columns: read.Screen.Columns, Rows: read.Screen.Rows}
			_ = t.show(ctx, sessions.Frame{Size: size, Lines: strings.Split(sessions.PlainText(read.Output.Output), "\n"), CursorHidden: true})
		}
		return !read.LogGone
	}
	place, _ := repo.Find(s.Root) // It has just answered.
	if host, err := sessions.Open(place.SessionDir(session.ID)); err == nil {
		if frame, err := host.Screen(ctx); err == nil {
			_ = t.show(ctx, frame)
		}
	}
	_, missing := os.Lstat(place.SessionDir(session.ID))
	return missing == nil
}

func (t terminalSocket) show(ctx context.Context, frame sessions.Frame) error {
	return t.send(ctx, terminalMessage{Type: "screen", Size: frame.Size, Paint: t.paint(frame)})
}

func (t terminalSocket) send(ctx context.Context, message terminalMessage) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	data, err := schemas.Marshal(message)
	if err != nil {
		return err
	}
	return t.Write(ctx, websocket.MessageText, data)
}
