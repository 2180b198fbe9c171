package web

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"coordinate-agents/schemas"
)

// contentPolicy lets the page load nothing but its own files. xterm.js makes style elements, which get the nonce.
func contentPolicy(nonce string) string {
	style := "'self'"
	if nonce != "" {
		style += " 'nonce-" + nonce + "'"
	}
	return "default-src 'none'; script-src 'self'; style-src " + style + "; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

// guard lets through only the token's holder, from our own page or from no page at all.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy(""), "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		method := http.MethodGet
		if s.Interactive && r.URL.Path == actionPath {
			method = http.MethodPost
		}
		switch {
		case !s.isOwn(r):
			refuse(w, http.StatusForbidden, schemas.Errorf(schemas.CodeRoleForbidden, "the request is for another host, or comes from another site").WithHint("use the address that was printed"))
		case !s.admit(w, r):
			if w.Header().Set("WWW-Authenticate", "Bearer"); isVisit(r) {
				serveLockedPage(w)
				return
			}
			refuse(w, http.StatusUnauthorized, schemas.Errorf(schemas.CodeTokenRequired, "this needs the token, which is new at each start").
				WithHint("open the whole address that \"coordinate-agents web\" or \"inspector\" printed; a script sends Authorization: Bearer TOKEN"))
		case r.Method != method:
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, schemas.Errorf(schemas.CodeInvalidArgument, "this takes only %s", method).WithHint("\"coordinate-agents web\" takes actions, at POST %s", actionPath))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOwn refuses a name that was made to point here, and a page of any other origin.
// Cookies are shared between ports, so another port on this machine is foreign too.
func (s *Server) isOwn(r *http.Request) bool {
	if r.Host != "127.0.0.1:"+s.port && r.Host != "localhost:"+s.port {
		return false
	}
	if origin, sent := r.Header["Origin"]; sent {
		return origin[0] == "http://"+r.Host
	}
	// Any page may link to ours, and learns nothing by it.
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "none" || site == "same-origin" || isVisit(r)
}

// isVisit reports whether a browser is opening the app in a window.
func isVisit(r *http.Request) bool {
	return r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// admit checks the token, and sets the cookie where it came in the address.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	same := func(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
	name, given, ticket := "coordinate-agents-"+s.port, r.URL.Query().Get("token"), s.ticket.Load()
	if same(given, s.token) || ticket != nil && same(given, *ticket) && s.ticket.CompareAndSwap(ticket, nil) {
		http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		return true
	}
	cookie, err := r.Cookie(name)
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && same(bearer, s.token) || err == nil && same(cookie.Value, s.token)
}
