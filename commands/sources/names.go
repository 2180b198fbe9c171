package sources

import (
	"strings"
)

var (
	// toolsFolder matches installed dependencies, caches, reports and generated code, wherever they lie.
	toolsFolder = pattern(`^(node_modules|bower_components|jspm_packages|vendor|venv|site-packages|__pypackages__|__pycache__|.*\.egg-info|` +
		`Pods|Carthage|DerivedData|elm-stuff|CMakeFiles|cmake-build-.*|bazel-.*|zig-(out|cache)|_?_?generated_?_?|gen|htmlcov|lcov-report|` +
		`playwright-report|test-results|storybook-static|dist|dist-.*)$`)

	// outputFolder matches build output and scratch space. Below one of sourceFolders these are ordinary names.
	outputFolder  = pattern(`^(_?build|build[-_].*|out|output|target|bin|obj|deps|_?site|public|coverage|reports|artifacts|cache|tmp|temp|scratch|logs?)$`)
	sourceFolders = strings.Fields("src source Sources internal pkg cmd components pages routes")
	// neverOutput are the extensions that count even in such a folder, as in the page app/logs/page.tsx.
	neverOutput = strings.Fields("astro go svelte tsx vue")

	// toolsMarks are the files by which a cache, an environment, a build or a clone is known under any name.
	toolsMarks = strings.Fields("CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt .git")

	// toolsFile matches the names of generated files, and of one machine's own settings.
	toolsFile = pattern(`^\.|\.d\.[cm]?ts$|[._-](min|bundle|chunk|gen|generated|g|freezed|pb|pb2|pb2_grpc|local)\.|^(bundle\.|local[._])`)

	sourceExtensions = strings.Fields(`astro bash c cc cjs clj cljs cpp cs css cts cxx dart elm erl ex exs fs go gql graphql groovy h hpp hs html
		java jl js jsx kt kts less lua m mjs ml mm mts nim php pl pm proto ps1 py pyi r R rb rs sass scala scss sh sql svelte swift tf ts tsx vue zig`)

	// dataExtensions count too below src, where code imports such files.
	dataExtensions = strings.Fields("json toml yaml yml")

	scripts = strings.Fields(".ts .tsx .mts .cts .js .jsx .mjs .coffee .vue")
	// compiledFrom gives the extensions of the files from which one with another is made.
	compiledFrom = map[string][]string{
		".js": scripts, ".mjs": scripts, ".cjs": scripts,
		".css": {".scss", ".sass", ".less", ".css"}, ".c": {".pyx", ".y", ".l"}, ".html": {".md", ".html"},
	}
)
