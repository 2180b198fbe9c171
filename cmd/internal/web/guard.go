package web

import (
	"crypto/subtle"
	"net/http"
	"strings"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// contentPolicy lets the page load nothing but its own files. xterm.js makes style elements, which get the nonce.
func contentPolicy(nonce string) string {
	style := "'self'" + wording.When(nonce != "", " 'nonce-"+nonce+"'")
	return "default-src 'none'; script-src 'self'; style-src " + style + "; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
}

// guard lets through only requests from our own page or from no page at all, and beyond the app's files only the token's holder.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy(""), "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		method := wording.Either(s.Interactive && r.URL.Path == actionPath, http.MethodPost, http.MethodGet)
		switch {
		case !s.isOwn(r):
			refuse(w, http.StatusForbidden, schemas.Errorf(schemas.CodeRoleForbidden, "the request is for another host, or comes from another site").
				WithHint("use the address that was printed"))
		case !isPublic(r) && !s.hasToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, schemas.Errorf(schemas.CodeTokenRequired, "this needs the token, which is new at each start").
				WithHint("open the whole address that \"coordinate-agents web\" or \"inspector\" printed; a script sends Authorization: Bearer TOKEN"))
		case r.Method != method:
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, schemas.Errorf(schemas.CodeInvalidArgument, "this takes only %s", method).
				WithHint("\"coordinate-agents web\" takes actions, at POST %s", actionPath))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOwn refuses a foreign host name, as in DNS rebinding, and a page of any other origin.
// Another port on this machine is foreign too.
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

// isPublic reports a request for the app's own files, which are the same for every repository.
// A browser asks for them before the app can send the token that it keeps.
func isPublic(r *http.Request) bool {
	return r.Method == http.MethodGet && (isVisit(r) || strings.HasPrefix(r.URL.Path, "/assets/"))
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// hasToken reports whether a request has the token. For the page itself, the one-time ticket will do.
func (s *Server) hasToken(r *http.Request) bool {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, ticket := r.URL.Query().Get("token"), s.ticket.Load()
	inHeader := strings.EqualFold(scheme, "Bearer") && same(bearer, s.token)
	hasTicket := r.URL.Path == "/" && ticket != nil && same(given, *ticket)
	return inHeader || same(given, s.token) || hasTicket
}

// tokenFor gives the token to a page whose address has it, or has the ticket, and otherwise "".
func (s *Server) tokenFor(r *http.Request) string {
	given, ticket := r.URL.Query().Get("token"), s.ticket.Load()
	if same(given, s.token) || ticket != nil && same(given, *ticket) && s.ticket.CompareAndSwap(ticket, nil) {
		return s.token
	}
	return ""
}
