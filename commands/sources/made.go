package sources

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// What these match is deleted with its worktree, so they name only what a tool can make again.
var (
	installedFolder = pattern(`^(node_modules|bower_components|jspm_packages|site-packages|__pypackages__|__pycache__|.*\.egg-info|` +
		`Pods|Carthage|DerivedData|elm-stuff|CMakeFiles|cmake-build-.*|zig-(out|cache)|dist-newstyle|htmlcov|lcov-report|playwright-report|storybook-static|` +
		`\.(venv|tox|nox|eggs|(mypy|pytest|ruff)_cache|next|nuxt|svelte-kit|angular|turbo|parcel-cache|pnpm-store|nyc_output|gradle|terraform|dart_tool|stack-work|zig-cache))$`)
	installedMarks = strings.Fields("CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt husky.sh composer/installed.json")

	buildFolder  = pattern(`^(dist|dist-.*|[._]?build|build[-_].*|target|obj|bin|coverage|_site)$`)
	builtName    = pattern(`\.(map|d\.[cm]?ts)$|[._-](min|bundle|chunk)\.`)
	compiledName = pattern(`\.(o|a|so|dylib|dll|exe|class|py[co]|tsbuildinfo)$|^\.(DS_Store|eslintcache|coverage)$`)
	// programStarts begin the executables of Linux and macOS, which have no extension.
	programStarts = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

	privateName = pattern(`^\.env|\.env$|^\.(npmrc|netrc|pypirc)$|\.(pem|key|p12|pfx|tfvars)$|^id_(rsa|ecdsa|ed25519)$`)
)

// Installed reports whether a folder of tree holds installed dependencies, or is a tool's cache.
func Installed(tree fs.FS, folder string) bool {
	return installedFolder().MatchString(path.Base(folder)) || holdsAny(tree, folder, installedMarks)
}

// Built reports whether a file of tree is build output. In doubt it is not: even in
// a folder such as dist, text counts only with a sign of what it was made from.
func Built(tree fs.FS, name string) bool {
	const headBytes = 8000 // as many as Git reads to tell a binary file
	if compiledName().MatchString(path.Base(name)) {
		return true
	}
	head := headOf(tree, name, headBytes)
	if slices.ContainsFunc(programStarts, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) }) {
		return true
	}
	if !inFolder(buildFolder(), path.Dir(name)) {
		return false
	}
	// Of two files beside each other there, such as a.js and a.mjs, each would pass for the other's source.
	origins := slices.DeleteFunc(originsOf(name), func(origin string) bool { return path.Ext(origin) != ".map" && path.Dir(origin) == path.Dir(name) })
	return bytes.IndexByte(head, 0) >= 0 || builtName().MatchString(path.Base(name)) || holdsAny(tree, ".", origins)
}

// Private reports whether a file has the name of one that holds secrets.
func Private(name string) bool { return privateName().MatchString(path.Base(name)) }
