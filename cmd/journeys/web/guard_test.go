//go:build unix

package web_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const noBearer = "Authorization:"

// handshake makes a GET open a WebSocket.
var handshake = []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg=="}

func TestEveryDoorNeedsTheTokenOurHostAndOurOrigin(t *testing.T) {
	inBothModes(t, func(t *testing.T, s site) {
		session := openShell(s.r)
		create(s.r, "task-one", "Nothing.")
		socket := "/api/sessions/" + string(session) + "/terminal"
		other := serve(s.r, "inspector")
		port := s.Origin[strings.LastIndex(s.Origin, ":"):]
		for status, cases := range map[int][][]string{
			http.StatusUnauthorized: {
				{noBearer}, {"Authorization: Bearer"}, {"Authorization: Bearer " + s.Token[1:]}, {"Authorization: Bearer " + other.Token},
				{noBearer, "Cookie: " + s.oldCookie() + "=" + s.Token},
			},
			http.StatusForbidden: {
				{"Host: example.test" + port}, {"Host: 127.0.0.1"}, {"Host: 127.0.0.1.example.test" + port},
				{"Host: example.test" + port, "Origin: http://example.test" + port},
				{"Origin: http://example.test"}, {"Origin: null"}, {"Origin: " + other.Origin}, {"Origin: " + s.Origin + ".example.test"},
				{"Sec-Fetch-Site: cross-site"}, {"Sec-Fetch-Site: same-site"},
			},
		} {
			code := map[int]schemas.Code{http.StatusUnauthorized: schemas.CodeTokenRequired, http.StatusForbidden: schemas.CodeRoleForbidden}[status]
			for _, headers := range cases {
				what := strings.Join(headers, ", ")
				for _, path := range slices.Concat(routes(session), []string{"/", "/?token=", "/?token=wrong", "/api/events/stream", "/nowhere"}) {
					s.refused(path+" with "+what, s.Send(http.MethodGet, path, "", headers...), status, code)
				}
				s.refused("the socket with "+what, s.Send(http.MethodGet, socket, "", slices.Concat(handshake, headers)...), status, code)
				s.refused("an action with "+what, s.post(`{"action":"task.stop","params":{"taskId":"task-one"}}`, headers...), status, code)
			}
		}
		apptest.Same(t, "the task", get[api.TaskResult](s, "/api/tasks/task-one").Task.Status, schemas.TaskStatusCreated)

		for _, headers := range [][]string{
			nil, {"Origin: " + s.Origin}, {"Host: localhost" + port, "Origin: http://localhost" + port}, {"Authorization: bearer " + s.Token},
			{"Sec-Fetch-Site: same-origin"},
		} {
			what := strings.Join(headers, ", ")
			apptest.Same(t, "a route with "+what, s.Send(http.MethodGet, "/api/tasks", "", headers...).Status, http.StatusOK)
			opened := s.Open(s.Request(http.MethodGet, socket, "", slices.Concat(handshake, headers)...))
			apptest.Same(t, "the socket with "+what, opened.StatusCode, http.StatusSwitchingProtocols)
			s.r.Must(opened.Body.Close())
		}
		apptest.Same(t, "a route with ?token=", s.Send(http.MethodGet, "/api/tasks?token="+s.Token, "", noBearer).Status, http.StatusOK)
		linked := s.Send(http.MethodGet, "/?token="+s.Token, "", noBearer, "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document")
		apptest.Same(t, "the address, as a link on another site", linked.Status, http.StatusOK)
	})
}

func TestAPersonWithAnOldAddressIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	reply := serve(apptest.New(t), "web").Send(http.MethodGet, "/?token=old", "", noBearer, "Sec-Fetch-Dest: document")
	apptest.Same(t, "the status", reply.Status, http.StatusUnauthorized)
	apptest.Contains(t, "the page", reply.Header.Get("Content-Type")+reply.Body, "text/html", "coordinate-agents web", "地址")
}

// Browsers send a cookie to every port of its host.
func TestTheTokenIsInNoCookie(t *testing.T) {
	t.Parallel()
	s := serve(apptest.New(t), "web")
	for _, path := range []string{"/", "/api/tasks", "/assets/app.js"} {
		apptest.Same(t, "the cookie of "+path, s.Send(http.MethodGet, path+"?token="+s.Token, "", noBearer).Header.Get("Set-Cookie"), "")
	}
	copied := s.Send(http.MethodGet, "/", "", noBearer, "Sec-Fetch-Dest: document", "Cookie: "+s.oldCookie()+"=old")
	apptest.Same(t, "a copied address", copied.Status, http.StatusOK)
	apptest.Same(t, "whether its page holds the token", strings.Contains(copied.Body, s.Token), false)
	apptest.Contains(t, "an earlier version's cookie", copied.Header.Get("Set-Cookie"), s.oldCookie()+"=;", "Max-Age=0")
}

func (s site) oldCookie() string {
	return "coordinate-agents-" + s.Origin[strings.LastIndex(s.Origin, ":")+1:]
}

func TestOtherMethodsAreRefused(t *testing.T) {
	inBothModes(t, func(t *testing.T, s site) {
		create(s.r, "task-one", "Nothing.")
		before := head(s.r)
		for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions, http.MethodHead, "PURGE"} {
			for _, path := range append(routes("session_a"), "/", "/api/events/stream", "/api/action") {
				allow := http.MethodGet
				if path == "/api/action" && strings.Contains(s.Line, `"command":"web"`) {
					allow = http.MethodPost
				}
				if method == allow {
					continue
				}
				reply := s.Send(method, path, `{"action":"task.stop","params":{"taskId":"task-one"}}`, "Content-Type: application/json")
				if reply.Status != http.StatusMethodNotAllowed || reply.Header.Get("Allow") != allow {
					t.Errorf("%s %s: got %d, allowing %q", method, path, reply.Status, reply.Header.Get("Allow"))
				}
			}
		}
		apptest.Same(t, "the journal's head", head(s.r), before)
	})
}

func TestContentPolicy(t *testing.T) {
	t.Parallel()
	s := serve(apptest.New(t), "inspector")
	for _, reply := range []apptest.Reply{
		s.Send(http.MethodGet, "/", ""), s.Send(http.MethodGet, "/assets/app.js", ""), s.Send(http.MethodGet, "/assets/none.js", ""),
		s.Send(http.MethodGet, "/api/tasks", ""), s.Send(http.MethodGet, "/", "", noBearer), s.Send(http.MethodPut, "/", ""),
	} {
		policy := reply.Header.Get("Content-Security-Policy")
		apptest.Contains(t, "the policy", policy, "default-src 'none'", "script-src 'self';", "connect-src 'self';", "frame-ancestors 'none'", "base-uri 'none'", "form-action 'none'")
		if strings.Contains(policy, "unsafe") || strings.Contains(policy, "*") || reply.Header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("the headers are too open: %v", reply.Header)
		}
		apptest.Same(t, "sniffing", reply.Header.Get("X-Content-Type-Options"), "nosniff")
		apptest.Same(t, "the referrer", reply.Header.Get("Referrer-Policy"), "no-referrer")
	}
	nonces := map[string]bool{}
	for range 2 {
		page := s.Send(http.MethodGet, "/", "")
		nonce := regexp.MustCompile(`name="style-nonce" content="(\w+)"`).FindStringSubmatch(page.Body)
		if nonce == nil || nonces[nonce[1]] || !strings.Contains(page.Header.Get("Content-Security-Policy"), "'nonce-"+nonce[1]+"'") {
			t.Fatalf("the page has no nonce of its own: %v\n%s", page.Header, page.Body)
		}
		nonces[nonce[1]] = true
	}
}

func TestOnlyEmbeddedFilesAreServed(t *testing.T) {
	t.Parallel()
	s := serve(apptest.New(t), "inspector")
	apptest.Contains(t, "the script's type", s.Send(http.MethodGet, "/assets/app.js", "").Header.Get("Content-Type"), "javascript")
	for _, path := range []string{"/README.md", "/assets/", "/assets/%2e", "/assets/none.js", "/assets/..%2fassets.go", "/.agent-bus/config.json", "/api/task"} {
		s.refused(path, s.Send(http.MethodGet, path, ""), http.StatusNotFound, schemas.CodeInvalidArgument)
	}
}
