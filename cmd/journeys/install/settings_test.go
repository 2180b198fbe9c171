//go:build unix

package install_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

var flagOf = map[string]string{codexConfig: "--codex", claudeConfig: "--claude", geminiConfig: "--gemini", antigravityConfig: "--antigravity"}

// onlyAdds reports whether after is before with one run of text put in.
func onlyAdds(before, after string) bool {
	n := 0
	for n < len(before) && n < len(after) && before[n] == after[n] {
		n++
	}
	return len(after) > len(before) && strings.HasSuffix(after, before[n:])
}

func TestSettingsKeepEveryByte(t *testing.T) {
	for name, c := range map[string]struct{ file, text string }{
		"TOML":             {codexConfig, "# Mine\nz   = 1 # why\nn = nan\n\n[mcp_servers.other]\ncommand = \"x\"\n"},
		"no last line end": {codexConfig, "a = 1\n# the end"},
		"TOML on Windows":  {codexConfig, "\uFEFFa = 1\r\n"},
		"dotted keys":      {codexConfig, "mcp_servers.other.command = 'x'\n"},
		"our name as text": {codexConfig, "a = '''\n[mcp_servers.coordinate_agents]\n'''\n"},
		"empty":            {antigravityConfig, ""},
		"only a comment":   {geminiConfig, "// none yet"},
		"no members":       {claudeConfig, "{}"},
		"no servers":       {claudeConfig, `{"n":1.0e3,"cut":"\ud83d","mcpServers":{ },"projects":{"/a":{"mcpServers":{}}}}`},
		"comments":         {geminiConfig, "/* a */ {\n\t// b\n\t\"mcpServers\": { // c\n\t\t\"x\": {\"url\": \"http://a//b\"},\n\t},\n} // d"},
		"JSON on Windows":  {geminiConfig, "\uFEFF{\r\n    \"a\": 1\r\n}\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := atHome(t)
			target := r.Write("dotfiles/settings", c.text)
			r.Must(os.Chmod(target, 0o640))
			r.Must(os.Remove(r.Write(c.file, "")))
			r.Must(os.Symlink(target, r.Path(c.file)))
			before := snapshot(r, ".")
			r.Do("install", flagOf[c.file])
			after := r.Read(target)
			if !onlyAdds(c.text, after) || strings.Contains(c.text, "\r") && strings.Count(after, "\r\n") != strings.Count(after, "\n") {
				t.Errorf("%q became %q", c.text, after)
			}
			wantSound(r, flagOf[c.file][2:])
			r.Do("uninstall")
			same(r, "after uninstalling", snapshot(r, "."), before)
		})
	}
}

// An assistant lays its settings out anew, and its user goes on editing them.
func TestTheEntryIsFoundInRewrittenSettings(t *testing.T) {
	r := atHome(t)
	ours := `"coordinate_agents":{"args":["mcp"],"command":"` + r.Bin + `/coordinate-agents"}`
	for servers, want := range map[string]string{
		"@":                          "",
		`@, /* b */ "b":{}`:          ` /* b */ "b":{}`,
		"\"a\":{}, // a\n@ /* z */ ": "\"a\":{} // a\n /* z */ ",
		`"a":{}, @, "b":{}`:          `"a":{}, "b":{}`,
	} {
		r.Do("install", "--gemini")
		r.Write(geminiConfig, `{"mcpServers":{`+strings.Replace(servers, "@", ours, 1)+`}}`)
		r.Do("uninstall")
		same(r, servers, r.Read(geminiConfig), `{"mcpServers":{`+want+`}}`)
	}

	r.Write(codexConfig, "[model_providers.own]\nenv_key = 'OWN_KEY'\n")
	r.Do("install", "--codex")
	contains(r, r.Read(codexConfig), "'OWN_KEY']")
	replace(r, codexConfig, "args = ['mcp']", "args = [\n  \"mcp\",\n]")
	const later = "# Later\n[projects.'/a']\ntrust_level = 'trusted'\n"
	r.Write(codexConfig, r.Read(codexConfig)+later)
	r.Do("uninstall")
	same(r, "the rest", r.Read(codexConfig), "[model_providers.own]\nenv_key = 'OWN_KEY'\n\n"+later)
}

func TestSettingsThatCannotBeEditedChangeNothing(t *testing.T) {
	for name, c := range map[string]struct{ file, text, says string }{
		"broken TOML":     {codexConfig, "a = 1\nb = \n", "line 2"},
		"an inline table": {codexConfig, "mcp_servers = {a = {command = 'x'}}\n", "inline table"},
		"cut short":       {claudeConfig, "{\n\"a\": [", "line "},
		"a repeated key":  {geminiConfig, "{\"mcpServers\": {},\n\"mcpServers\": {}}", "line 2"},
		"a list":          {geminiConfig, "[]", "not a JSON object"},
		"servers listed":  {antigravityConfig, `{"mcpServers": []}`, "mcpServers"},
		"UTF-16":          {antigravityConfig, "\xff\xfe{\x00}\x00", "UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			r := atHome(t)
			path := r.Write(c.file, c.text)
			before := snapshot(r, ".")
			contains(r, r.Fails(schemas.CodeSettingsInvalid, "install", "--force").Message, path, c.says)
			same(r, "after the refusal", snapshot(r, "."), before)
		})
	}
}

func TestReadOnlySettingsAndBrokenLinksAreRefused(t *testing.T) {
	r := atHome(t)
	r.Must(os.Chmod(r.Write(geminiConfig, "{}"), 0o444))
	r.Must(os.Symlink("gone", r.Path(claudeConfig)))
	before := snapshot(r, ".")
	contains(r, r.Fails(schemas.CodeInstallFailed, "install", "--codex", "--gemini").Message, "read-only")
	contains(r, r.Fails(schemas.CodeInstallFailed, "install", "--codex", "--claude").Message, "link")
	same(r, "after the refusals", snapshot(r, "."), before)
}
