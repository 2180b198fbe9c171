package web

import (
	"crypto/rand"
	"embed"
	"fmt"
	"io"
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
<title>coordinate-agents</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/assets/app.css">
<script type="module" src="/assets/app.js"></script>
</head>
<body><div id="app"></div><noscript>This page needs JavaScript.</noscript></body>
</html>
`

// lockedPage is for a person whose address has no token, or an old one. It can load no file of ours.
const lockedPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>coordinate-agents</title>
<link rel="icon" href="data:,">
<h1>This address has no valid token</h1>
<p>The token is new at each start. Open the whole address that <code>coordinate-agents web</code> or <code>coordinate-agents inspector</code> printed.</p>
<p lang="zh-CN">令牌在每次启动时都会更换。请打开 <code>coordinate-agents web</code> 或 <code>coordinate-agents inspector</code> 输出的完整地址。</p>
</html>
`

func serveLockedPage(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(http.StatusUnauthorized)
	_, _ = io.WriteString(w, lockedPage) // A reader that has left needs no answer.
}

func servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", contentPolicy(nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, page, nonce)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "assets/" + r.PathValue("name")
	if info, err := fs.Stat(assets, name); err != nil || info.IsDir() {
		notFound(w, r)
		return
	}
	http.ServeFileFS(w, r, assets, name)
}
