package secrets

import (
	"cmp"
	"html"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// Variable is a named value that is, or holds, a secret.
type Variable struct {
	Name, Value string
	// File is empty for a variable of the environment.
	File string
}

// InEnvironment picks the variables of env that hold secrets.
func InEnvironment(env []string) []Variable {
	var r reader
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		r.add(name, value)
	}
	return r.variables()
}

// Entries writes variables as an environment does, for a redactor.
func Entries(variables []Variable) (entries []string) {
	for _, v := range variables {
		entries = append(entries, v.Name+"="+v.Value)
	}
	return entries
}

// reader collects the variables of one file.
type reader struct {
	file  string
	found []Variable
	// names are the values that name a user or a database. A password that is one of them is no secret.
	names []string
}

func (r *reader) add(name, value string) {
	endsName := func(ending string) bool { return strings.HasSuffix(strings.ToUpper(name), ending) }
	if redact.SecretsOf(name, value) != nil {
		r.found = append(r.found, Variable{strings.ReplaceAll(name, "=", "_"), value, r.file})
	} else if slices.ContainsFunc([]string{"_USER", "_USERNAME", "_DB", "_DATABASE", "_NAME"}, endsName) {
		r.names = append(r.names, value)
	}
}

func (r *reader) variables() []Variable {
	r.found = slices.DeleteFunc(r.found, func(v Variable) bool {
		first := redact.SecretsOf(v.Name, v.Value)[0].Text
		return slices.Contains(r.names, first) && !strings.ContainsAny(v.Value, "?;\n")
	})
	slices.SortFunc(r.found, func(a, b Variable) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value)) })
	return slices.Compact(r.found)
}

// Read picks the variables that hold secrets from a file of settings. Programs disagree on
// quotes, comments and escapes, so it keeps every reading of a value, and no fault stops it.
func Read(file, text string) []Variable {
	r := reader{file: file}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	tree, decoded := decode(file, text)
	r.addTree("", tree)
	// Strict JSON has no comments, and often no lines.
	if !decoded || path.Ext(file) != ".json" {
		r.addAssignments(text)
	}
	return r.variables()
}

func decode(file, text string) (tree any, decoded bool) {
	var err error
	switch path.Ext(file) {
	case ".yaml", ".yml":
		var documents []any
		for decoder := yaml.NewDecoder(strings.NewReader(text)); decoder.Decode(&tree) == nil; tree = nil {
			documents = append(documents, tree)
		}
		return documents, true
	case ".toml":
		err = toml.Unmarshal([]byte(text), &tree)
	default:
		var standard []byte
		standard, err = hujson.Standardize([]byte(text))
		if err == nil {
			err = schemas.Unmarshal(standard, &tree)
		}
	}
	return tree, err == nil
}

func (r *reader) addTree(name string, tree any) {
	switch tree := tree.(type) {
	case string:
		r.add(name, tree)
	case []any:
		for _, item := range tree {
			r.addTree(name, item)
		}
	case map[string]any:
		for key, item := range tree {
			if sibling, named := tree["name"].(string); named && key == "value" {
				key = sibling
			} else if key == "key" || key == "value" || name == "secrets" {
				key = name + "." + key
			}
			r.addTree(key, item)
		}
	}
}

// syntax holds patterns that each match a name and then a value.
type syntax struct {
	// assignment is a line of dotenv, shell, INI, YAML, .npmrc or source code, also one that is commented out.
	assignment *regexp.Regexp
	// others are those of XML, PHP's define and .netrc.
	others []*regexp.Regexp
	// pgpass matches only the value.
	pgpass *regexp.Regexp
	// code matches a value that only fetches the secret from elsewhere.
	code *regexp.Regexp
}

var patterns = sync.OnceValue(func() syntax {
	const quoted = `"(?:\\.|[^"\\])*"|'[^']*'|` + "`[^`]*`"
	return syntax{
		assignment: regexp.MustCompile(`(?m)^[ \t#;-]*(?:(?:\w+|-x)[ \t]+){0,2}["']?([^\s="']+?)["']?[ \t]*(?::?=>?|:[ \t])[ \t]*(` + quoted + `|.*)`),
		pgpass:     regexp.MustCompile(`(?m)^[\w.*-]+:(?:\d+|\*):[\w*-]+:[\w*-]+:(\S+)$`),
		code:       regexp.MustCompile(`^(process\.env\.|<%)|[(\[]["']`),
		others: []*regexp.Regexp{
			regexp.MustCompile(`<([\w.-]+)>([^<]+)</`),
			regexp.MustCompile(`\b(?:key|name)="([^"]+)"\s+(?:value|connectionString)="([^"]*)"`),
			regexp.MustCompile(`define\(\s*["'](\w+)["']\s*,\s*["']([^"']*)["']`),
			regexp.MustCompile(`(?m)(?:^\s*|\blogin\s+\S+\s+)(password)[ \t]+([^\s=:]\S*)[ \t]*$`),
		},
	}
})

func (r *reader) addAssignments(text string) {
	// The whole text gives the values of several lines, and each line those after a quote that was left open.
	for _, piece := range append(strings.Split(text, "\n"), text) {
		matches := patterns().assignment.FindAllStringSubmatch(piece, -1)
		for _, match := range matches {
			for _, value := range readings(match[2]) {
				r.add(match[1], value)
			}
		}
		if matches == nil {
			r.add("", piece)
		}
	}
	for _, pattern := range patterns().others {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			r.add(match[1], html.UnescapeString(match[2]))
		}
	}
	for _, match := range patterns().pgpass.FindAllStringSubmatch(text, -1) {
		r.add("password", match[1])
	}
	// A file may be one value, as master.key and db_password are.
	if whole := strings.TrimSpace(text); !strings.ContainsAny(strings.TrimRight(whole, "="), " \n=") {
		r.add(strings.TrimSuffix(path.Base(r.file), ".txt"), whole)
	} else if strings.HasPrefix(whole, "-----BEGIN ") {
		r.add("", whole)
	}
}

// readings are what programs make of the text after a name.
func readings(text string) []string {
	if n := len(text); n >= 2 && strings.ContainsRune("\"'`", rune(text[0])) && text[n-1] == text[0] {
		unescaped, _ := strconv.Unquote(text) // where it fails, the other reading stands
		return []string{text[1 : n-1], unescaped}
	}
	text = strings.Trim(text, " \t\"'")
	if patterns().code.MatchString(text) {
		return nil
	}
	value, _, _ := strings.Cut(strings.ReplaceAll(text, "\t#", " #"), " #")
	beforeHash, _, _ := strings.Cut(value, "#")
	return []string{strings.TrimSpace(value), beforeHash, strings.TrimRight(value, " ;,")}
}
