package confine

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
)

// toolHome is a folder in which tools keep things. Each list holds patterns, separated by blanks.
type toolHome struct {
	// variable names the folder, and otherwise it is at usual in the user's home.
	variable, usual string
	// programs can be read, and so can settings that hold no login. caches can be written.
	programs, settings, caches string
	// manifest, in a project, has the caches made if they are not there yet.
	manifest string
}

// toolHomes are all that a confined command gets of the user's home, beside what PATH leads to.
// No cache is a place from which the user's shell runs programs.
var toolHomes = []toolHome{
	{variable: "HOME", programs: `bin sdk .local/bin .local/lib .local/pipx .nvm .fnm .volta .bun/bin .deno/bin .yarn/bin .pyenv .virtualenvs .asdf
		.rbenv .rvm .gem/ruby .sdkman .jdks .nix-profile .fonts .mix .ghcup .opam .swiftly miniconda* miniforge* anaconda* micromamba .conda/envs
		Android/Sdk Library/Android/sdk Library/Python Library/Java Library/Fonts`,
		settings: `.npmrc .yarnrc* .pnpmrc .bunfig.toml .nvmrc .node-version .python-version .ruby-version .tool-versions .editorconfig .prettierrc*
		.eslintrc* .browserslistrc .golangci.* .gitignore* .gitattributes .condarc .gemrc .rspec .bundle/config .pip/pip.conf .curlrc
		.profile .bash_profile .bashrc .zshenv package.json`,
		caches: `.yarn/berry .bun/install/cache .pnpm-store .node-gyp .gem/specs .bundle/cache .hex/packages .nuget/packages .ivy2/cache .pub-cache/hosted
		.ccache Library/pnpm/store`},
	{variable: "XDG_CONFIG_HOME", usual: ".config", settings: "git/ignore git/attributes go/env pip/pip.conf uv/uv.toml pnpm/rc mise/config.toml pypoetry/config.toml husky/init.sh"},
	{variable: "XDG_DATA_HOME", usual: ".local/share", programs: "uv/python uv/tools pipx pnpm mise fnm virtualenvs pypoetry gem fonts", caches: "pnpm/store virtualenv"},
	{variable: "npm_config_cache", usual: ".npm", caches: ".", manifest: "package.json"},
	{variable: "NPM_CONFIG_CACHE", caches: ".", manifest: "package.json"},
	{variable: "GOPATH", usual: "go", programs: "bin", caches: "pkg", manifest: "go.mod"},
	{variable: "GOMODCACHE", caches: ".", manifest: "go.mod"},
	{variable: "GOCACHE", caches: ".", manifest: "go.mod"},
	{variable: "GOENV", settings: "."},
	{variable: "CARGO_HOME", usual: ".cargo", programs: "bin env", settings: "config config.toml", caches: "registry git", manifest: "Cargo.toml"},
	{variable: "CARGO_HOME", usual: ".cargo", caches: ".package-cache .package-cache-mutate"},
	{variable: "RUSTUP_HOME", usual: ".rustup", programs: "."},
	{usual: ".m2", settings: "settings.xml toolchains.xml", caches: "repository wrapper", manifest: "pom.xml"},
	{variable: "GRADLE_USER_HOME", usual: ".gradle", settings: "gradle.properties", caches: "caches wrapper daemon native jdks workers notifications .tmp", manifest: "*.gradle*"},
}

const (
	// sharedCaches are those in the user's cache folder that a confined command uses too.
	sharedCaches = `go-build golangci-lint staticcheck pip uv pypoetry pdm pipenv pre-commit yarn Yarn pnpm node node-gyp deno typescript prisma
		ms-playwright puppeteer Cypress electron sccache ccache zig composer mise fontconfig org.swift.swiftpm`
	// cacheVariables and readVariables name more places to write, and to read.
	cacheVariables = "PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR YARN_CACHE_FOLDER COREPACK_HOME PRE_COMMIT_HOME SCCACHE_DIR CCACHE_DIR GOLANGCI_LINT_CACHE"
	readVariables  = `VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH NODE_PATH NVM_DIR GOROOT JAVA_HOME ANDROID_HOME GEM_HOME DOTNET_ROOT LD_LIBRARY_PATH
		PLAYWRIGHT_BROWSERS_PATH PIP_FIND_LINKS SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE`
)

// loginLine matches a line of a settings file that may hold a login.
const loginLine = `(?im)^.*((token|passw(or)?d|secret|_auth|auth_?ident|api_?key)\w*\s*[=:>]|://[^/\s]*:[^/\s]*@).*$`

// HoldsLogin reports whether the text of a setting may hold a login.
func HoldsLogin(text string) bool { return regexp.MustCompile(loginLine).MatchString(text) }

// OfferTools opens the user's toolchains and their caches, and returns the variables
// that the command needs for them. project holds the folders that it works in. It may write files to temporary.
func (p *Policy) OfferTools(env, project []string, temporary string) (added []string) {
	env = append(goSettings(env), env...)
	added = p.offerCacheFolder(env)
	for _, home := range toolHomes {
		p.offerToolHome(home, env, project)
	}
	for name := range strings.FieldsSeq(cacheVariables) {
		p.Offer(Write, adapters.Getenv(env, name))
	}
	for name := range strings.FieldsSeq(readVariables) {
		p.Offer(Read, filepath.SplitList(adapters.Getenv(env, name))...)
	}
	for _, dir := range filepath.SplitList(adapters.Getenv(env, "PATH")) {
		p.OfferPrograms(dir, adapters.Getenv(env, "HOME"))
	}
	// Java takes no notice of TMPDIR.
	java := strings.TrimSpace(adapters.Getenv(env, "JAVA_TOOL_OPTIONS") + ` -Djava.io.tmpdir="` + temporary + `"`)
	return slices.Concat(added, []string{"JAVA_TOOL_OPTIONS=" + java}, p.npmSettings(env, temporary))
}

// inHome is the place that a variable names, or else usual in the user's home. It is empty if there is neither.
func inHome(env []string, variable, usual string) string {
	named, _, _ := strings.Cut(adapters.Getenv(env, variable), string(os.PathListSeparator))
	if home := adapters.Getenv(env, "HOME"); named == "" && usual != "" && home != "" {
		return filepath.Join(home, usual)
	}
	return named
}

// goSettings lists the variables that "go env -w" has stored.
func goSettings(env []string) []string {
	path := cmp.Or(adapters.Getenv(env, "GOENV"), filepath.Join(inHome(env, "XDG_CONFIG_HOME", ".config"), "go", "env"))
	data, _ := os.ReadFile(path)
	return strings.Split(string(data), "\n")
}

// GoFlags are the user's default flags for the go command, which a GOFLAGS of ours would replace.
func GoFlags(env []string) string { return adapters.Getenv(append(goSettings(env), env...), "GOFLAGS") }

func (p *Policy) offerToolHome(home toolHome, env, project []string) {
	dir := inHome(env, home.variable, home.usual)
	if !filepath.IsAbs(dir) || p.writes(dir) {
		return
	}
	hasManifest := func(folder string) bool {
		atTop, _ := fs.Glob(os.DirFS(folder), home.manifest)
		below, _ := fs.Glob(os.DirFS(folder), "*/"+home.manifest)
		return len(atTop)+len(below) > 0
	}
	if home.manifest != "" && len(matching(dir, home.caches)) < len(strings.Fields(home.caches)) && slices.ContainsFunc(project, hasManifest) {
		for cache := range strings.FieldsSeq(home.caches) {
			_ = os.MkdirAll(filepath.Join(dir, cache), 0o755) // the tool reports a cache that cannot be made
		}
	}
	p.Offer(Read, matching(dir, home.programs)...)
	p.Offer(Write, matching(dir, home.caches)...)
	for _, path := range matching(dir, home.settings) {
		if text, err := os.ReadFile(path); err == nil && !HoldsLogin(string(text)) {
			p.Offer(Read, path)
		}
	}
	p.Add(Hidden, matching(dir, "credentials credentials.toml")...)
}

// OfferPrograms opens a folder of programs that is in the user's home, with the installations that its programs belong to.
func (p *Policy) OfferPrograms(dir, home string) {
	home = platform.RealPath(home)
	if !filepath.IsAbs(dir) || !platform.Inside(home, platform.RealPath(dir)) || p.writes(dir) {
		return
	}
	folders := []string{platform.RealPath(dir)}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			folders = append(folders, filepath.Dir(platform.RealPath(filepath.Join(dir, entry.Name()))))
		}
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		// A dot-folder such as ~/.fly has its tool's login beside bin.
		above := filepath.Dir(folder)
		isDotFolder := filepath.Dir(above) == home && strings.HasPrefix(filepath.Base(above), ".")
		if filepath.Base(folder) == "bin" && above != home && !isDotFolder {
			folder = above
		}
		if p.hiddenBy(folder) == home {
			p.Offer(Read, folder)
		}
	}
}

// hiddenBy returns the innermost hidden path that holds path, or "".
func (p Policy) hiddenBy(path string) (place string) {
	for _, rule := range p {
		if rule.Access == Hidden && platform.Inside(rule.Path, path) && len(rule.Path) > len(place) {
			place = rule.Path
		}
	}
	return place
}

// offerCacheFolder gives confined commands a cache folder of their own, so that any tool can keep one.
// The user's also holds logins and scripts for the shell; only sharedCaches are linked from it.
func (p *Policy) offerCacheFolder(env []string) []string {
	if library := inHome(env, "", "Library/Caches"); library != "" {
		p.Offer(Write, matching(library, sharedCaches)...)
	}
	users := inHome(env, "XDG_CACHE_HOME", ".cache")
	ours := filepath.Join(users, "coordinate-agents")
	if !filepath.IsAbs(users) || p.writes(users) || os.MkdirAll(ours, 0o700) != nil {
		return nil
	}
	for _, cache := range matching(users, sharedCaches) {
		_ = os.Symlink(cache, filepath.Join(ours, filepath.Base(cache))) // it fails where that is done already
		p.Offer(Write, cache)
	}
	p.Offer(Write, ours)
	return []string{"XDG_CACHE_HOME=" + ours}
}

// npmSettings stands in for a withheld .npmrc with a copy that lacks its logins, so that its mirror still applies.
func (p Policy) npmSettings(env []string, temporary string) []string {
	users := cmp.Or(adapters.Getenv(env, "NPM_CONFIG_USERCONFIG"), inHome(env, "npm_config_userconfig", ".npmrc"))
	text, err := os.ReadFile(users)
	if err != nil || p.writes(users) || p.At(platform.RealPath(users)) != Hidden {
		return nil
	}
	path := filepath.Join(temporary, ".npmrc")
	if os.WriteFile(path, regexp.MustCompile(loginLine).ReplaceAll(text, nil), 0o600) != nil {
		return nil
	}
	return []string{"NPM_CONFIG_USERCONFIG=" + path, "npm_config_userconfig=" + path}
}
