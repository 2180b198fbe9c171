package web

import (
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
)

// assets are built from ui/ by "make web", and committed, so that building the program needs only Go.
//
//go:embed assets
var assets embed.FS

const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="style-nonce" content="%s">
<meta name="token" content="%s">
<title>coordinate-agents</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/assets/app.css">
<script type="module" src="/assets/app.js"></script>
</head>
<body><div id="app"></div>
<div id="locked" hidden>
<h1>This address has no valid token</h1>
<p>The token is new at each start. Open the whole address that <code>coordinate-agents web</code> or <code>coordinate-agents inspector</code> printed.</p>
<p lang="zh-CN">令牌在每次启动时都会更换。请打开 <code>coordinate-agents web</code> 或 <code>coordinate-agents inspector</code> 输出的完整地址。</p>
</div>
<noscript>This page needs JavaScript.</noscript></body>
</html>
`

// servePage serves the app to any browser, which may have the token from an earlier visit.
func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	nonce, token := rand.Text(), s.tokenFor(r)
	// An earlier version kept its token in this cookie.
	if old, err := r.Cookie("coordinate-agents-" + s.port); err == nil {
		http.SetCookie(w, &http.Cookie{Name: old.Name, Path: "/", MaxAge: -1})
	}
	w.Header().Set("Content-Security-Policy", contentPolicy(nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if token == "" && r.URL.Query().Has("token") {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}
	fmt.Fprintf(w, page, nonce, token)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "assets/" + r.PathValue("name")
	if info, err := fs.Stat(assets, name); err != nil || info.IsDir() {
		notFound(w, r)
		return
	}
	http.ServeFileFS(w, r, assets, name)
}
