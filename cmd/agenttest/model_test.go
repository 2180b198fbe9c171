//go:build agents && unix

package agenttest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"coordinate-agents/schemas"
)

const requestBytesMax = 16 << 20

// step is one thing that the model does: it runs a shell command, calls one of the
// agent-side tools, or, with neither, ends its turn.
type step struct {
	shell string
	// escalated asks to run shell outside the sandbox, in a CLI that has such a request.
	escalated bool
	tool      string
	// arguments are the tool's, as JSON.
	arguments string
	// server starts the tool's name in Claude Code, where that is not the agent-side server's.
	server string
	// deferred is true for a tool that Codex never declares, and a model finds by searching.
	deferred bool
	// search looks for tools that the CLI has deferred, by their names.
	search []string
	// awaits marks a search that only waits for the CLI's servers, and is no step of a scene.
	awaits bool
	// fetches marks the step that follows a pointer, which is none of a scene either.
	fetches bool
}

// stepTokens is what the model charges for each step.
var stepTokens = schemas.Tokens{Input: 1000, CachedInput: 300, Output: 20}

func (s step) endsTurn() bool { return s.shell == "" && s.tool == "" && s.search == nil }

// tokens is the usage that the reply states. The end of a turn is free, as a session
// may be closed before its CLI has noted that reply. So are a wait and a fetch, which only some runs need.
func (s step) tokens() schemas.Tokens {
	if s.endsTurn() || s.awaits || s.fetches {
		return schemas.Tokens{}
	}
	return stepTokens
}

func (s step) nameIn(d dialect) string {
	if s.server != "" {
		return s.server + "__" + s.tool
	}
	return d.toolName(s.tool)
}

// scene is what the model does when the user's latest message holds cue. Requests
// are matched by content, since CLIs send others in between, such as for titles.
type scene struct {
	cue   string
	steps []step
}

// turn is a request, in no CLI's own terms.
type turn struct {
	// prompts are the user's messages, and results the tools' answers since the last.
	prompts, results []string
	// tools is the text that declares the tools on offer. A request with none is no
	// part of the agent's work.
	tools string
	// whole is the request as it came, with all of the conversation.
	whole string
	// attached are the texts that the CLI has given the model beside the user's words.
	attached []string
	// connecting is true if the CLI has said that its servers' tools will follow,
	// and the model has not waited for them since the user's last message.
	connecting bool
}

// dialect is the wire format of one model API.
type dialect interface {
	route() string
	// toolName is what the model knows one of the agent-side tools as.
	toolName(tool string) string
	read(body []byte) (turn, error)
	write(w http.ResponseWriter, next step) error
}

// model is a scripted model server on loopback.
type model struct {
	url     string
	t       *testing.T
	dialect dialect

	mu     sync.Mutex
	scenes []scene
	// latest holds each scene's last turn, and begun counts how often it was cued.
	latest map[string]turn
	begun  map[string]int
	// followed gives the text that each pointer has led to.
	followed map[string]pointed
}

func startModel(t *testing.T, d dialect, scenes ...scene) *model {
	m := &model{t: t, dialect: d, scenes: scenes, latest: map[string]turn{}, begun: map[string]int{}, followed: map[string]pointed{}}
	routes := http.NewServeMux()
	routes.HandleFunc(d.route(), m.answer)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// confinement is the environment that sends a CLI's requests for any other host to
// the model's server, which refuses them.
func (m *model) confinement() []string {
	return []string{"HTTP_PROXY=" + m.url, "HTTPS_PROXY=" + m.url, "ALL_PROXY=" + m.url, "NO_PROXY=127.0.0.1"}
}

func (m *model) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, requestBytesMax))
	if err != nil {
		return // The agent was closed.
	}
	asked, err := m.dialect.read(body)
	if err != nil {
		m.t.Errorf("the model cannot read a request: %v", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	asked.whole = string(body)
	_ = m.dialect.write(w, m.next(asked)) // It fails if the agent was closed.
}

func (m *model) next(asked turn) step {
	if asked.tools == "" || len(asked.prompts) == 0 {
		return step{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if fetch := m.follow(&asked); !fetch.endsTurn() {
		return fetch
	}
	prompt := asked.prompts[len(asked.prompts)-1]
	at := m.sceneFor(prompt)
	if at < 0 {
		m.t.Errorf("the model has no scene for %.400q", prompt)
		return step{}
	}
	current := m.scenes[at]
	// A CLI may run a tool that it has not declared, but no real model would call it.
	if unseen := m.undeclared(current, asked); unseen != nil && asked.connecting {
		return step{search: unseen, awaits: true}
	} else if unseen != nil {
		m.t.Errorf("after %d steps the model is not shown the tools %q", len(asked.results), unseen)
	}
	m.latest[current.cue] = asked
	if len(asked.results) == 0 {
		m.begun[current.cue]++
	}
	if len(asked.results) < len(current.steps) {
		return current.steps[len(asked.results)]
	}
	return step{}
}

func (m *model) sceneFor(prompt string) int {
	return slices.IndexFunc(m.scenes, func(s scene) bool { return strings.Contains(prompt, s.cue) })
}

// undeclared names the tools that the rest of a scene calls and a request does not offer.
// A step that is played may have closed the session, and its tools with it.
func (m *model) undeclared(s scene, asked turn) (names []string) {
	for _, next := range s.steps[min(len(asked.results), len(s.steps)):] {
		if next.search != nil {
			break
		}
		if name := next.nameIn(m.dialect); next.tool != "" && !next.deferred && !strings.Contains(asked.tools, name) {
			names = append(names, name)
		}
	}
	return names
}

// rewrite replaces the scene that has the same cue, and forgets how it was played.
func (m *model) rewrite(s scene) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scenes[slices.IndexFunc(m.scenes, func(old scene) bool { return old.cue == s.cue })] = s
	delete(m.latest, s.cue)
	delete(m.begun, s.cue)
}

// played returns a scene's latest turn, and how often the scene began.
func (m *model) played(cue string) (turn, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest[cue], m.begun[cue]
}
