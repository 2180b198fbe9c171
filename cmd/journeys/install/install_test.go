//go:build unix

package install_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/skills"
)

func TestInstallIsRepeatableAndLeavesNoTrace(t *testing.T) {
	r := atHome(t)
	for _, cli := range []string{"codex", "claude", "gemini", "agy"} {
		r.Write(r.Bin+"/"+cli, "#!/bin/sh\ntouch \"$HOME/started\"\n")
	}
	before := snapshot(r, ".")
	same(r, "installed for", assistants(r, "install"), "codex claude gemini antigravity")
	for _, dir := range []string{".codex", ".claude", ".gemini", ".gemini/config"} {
		for name, text := range skills.All() {
			same(r, name, r.Read(dir+"/skills/"+name+"/SKILL.md"), text)
		}
	}
	for _, config := range []string{codexConfig, claudeConfig, geminiConfig, antigravityConfig} {
		contains(r, r.Read(config), "coordinate_agents", r.Bin+"/coordinate-agents")
	}
	installed := snapshot(r, ".")
	for _, verb := range []string{"install", "update"} {
		same(r, "unchanged by "+verb, len(items(r, api.InstallUnchanged, verb)), 24)
	}
	same(r, "after repeating", snapshot(r, "."), installed)
	contains(r, r.Run("uninstall").Stdout, "Claude Code", "removed", "restarted")
	same(r, "after uninstalling", snapshot(r, "."), before)
	same(r, "uninstalled again", assistants(r, "uninstall")+assistants(r, "update"), "")
}

func TestWhichAssistantsAndWhere(t *testing.T) {
	r := atHome(t)
	for range 2 {
		same(r, "by default", assistants(r, "install"), "codex antigravity")
	}
	r.Write(claudeConfig, "{}")
	same(r, "updated", assistants(r, "update"), "codex antigravity")
	same(r, "with Claude Code there", assistants(r, "install"), "codex claude antigravity")
	before := snapshot(r, ".")

	s := r.Scratch
	r.With("CODEX_HOME="+s+"/a", "CLAUDE_CONFIG_DIR="+s+"/b", "GEMINI_CLI_HOME="+s+"/c", "GEMINI_HOME="+s+"/d").Do("install", "--codex", "--claude", "--gemini", "--antigravity")
	r.With("COORDINATE_AGENTS_HOME="+s+"/e").Do("install", "--claude")
	odd := s + `/甲 "it's"`
	flags := []string{"--codex-home-base64", base64.RawURLEncoding.EncodeToString([]byte(odd)), "--gemini-home", "../scratch/f"}
	same(r, "by folder", assistants(r, append([]string{"install"}, flags...)...), "codex gemini")
	wantSound(r, "codex", flags...)
	for _, name := range []string{"a/config.toml", "b/.claude.json", "c/.gemini/settings.json", "d/config/mcp_config.json", "e/.claude.json", "f/settings.json"} {
		contains(r, r.Read(s+"/"+name), "coordinate_agents")
	}
	r.Fails(schemas.CodeInvalidArgument, "install", "--codex-home-base64", "not base64")
	r.With("HOME=").Fails(schemas.CodeInvalidArgument, "install")
	same(r, "the home", snapshot(r, "."), before)
}

func TestWhatIsNotOursStays(t *testing.T) {
	for name, c := range map[string]struct {
		installed  bool
		file, text string
	}{
		"another's skill": {false, taskSkill, "Mine."},
		"an edited skill": {true, taskSkill, "Mine."},
		"another's entry": {false, codexConfig, "[mcp_servers.coordinate_agents] # Mine.\ncommand = 'sh'\n"},
		"an edited entry": {true, codexConfig, "[mcp_servers]\ncoordinate_agents = {command = 'sh', args = ['Mine.']}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := atHome(t)
			if c.installed {
				r.Do("install", "--codex")
			}
			r.Write(c.file, c.text)
			before := snapshot(r, ".")
			same(r, "conflicts", len(r.Fails(schemas.CodeInstallConflict, "install").Paths), 1)
			same(r, "after the refusal", snapshot(r, "."), before)
			same(r, "kept", len(items(r, api.InstallKept, "uninstall", "--codex")), 1)
			same(r, "after uninstalling", r.Read(c.file), c.text)

			backup := items(r, api.InstallUpdated, "install", "--force")[0].Backup
			if c.file == taskSkill {
				backup += "/SKILL.md"
			}
			same(r, "the backup", r.Read(backup), c.text)
			wantSound(r, "codex")
		})
	}
}

func TestAdditionsOfTheUsersSurviveAnUpdate(t *testing.T) {
	r := atHome(t)
	r.Do("install", "--codex")
	config := r.Read(codexConfig) + "\n[mcp_servers.coordinate_agents.tools.coordinate_agents_run]\napproval_mode = 'approve'\n"
	r.Write(codexConfig, config)
	r.Write(taskSkill+".notes", "Mine.")
	same(r, "kept", len(items(r, api.InstallKept, "update")), 2)
	same(r, "the settings", r.Read(codexConfig), config)
	wantSound(r, "codex")

	var backups string
	for _, item := range items(r, api.InstallRemoved, "uninstall", "--force") {
		backups += fmt.Sprint(snapshot(r, item.Backup))
	}
	contains(r, backups, "Mine.", config)
	same(r, "what is left", r.Exists(codexConfig) || r.Exists(".codex/skills"), false)
}

func TestTheNodeProgramsSkillIsSetAside(t *testing.T) {
	r := atHome(t)
	const script = "/scripts/agent-bus.mjs"
	for _, dir := range []string{".codex", ".gemini"} {
		r.Write(dir+"/skills/coordinate-agents/SKILL.md", "Old.")
		r.Write(dir+"/skills/coordinate-agents"+script, "// Old.")
	}
	contains(r, finding(r, "antigravity").Details, "Node")
	same(r, "kept by uninstall", len(items(r, api.InstallKept, "uninstall")), 2)
	same(r, "Codex's backup", r.Read(items(r, api.InstallUpdated, "update", "--codex")[0].Backup+script), "// Old.")
	same(r, "updated", assistants(r, "update"), "codex antigravity")
	same(r, "the old copy is there", r.Exists(".gemini/skills/coordinate-agents"), false)
	contains(r, fmt.Sprint(snapshot(r, ".gemini/config/coordinate-agents-backups")), "// Old.")
	wantSound(r, "codex")
	wantSound(r, "antigravity")
}

func TestDoctorTellsStaleFromBroken(t *testing.T) {
	t.Parallel()
	repo := apptest.New(t) // In a repository, the daemon checks.
	r := repo.With("CODEX_HOME=" + repo.Path(".codex"))
	r.Fails(schemas.CodeInstallIncomplete, "doctor", "--codex", "--force")
	r.Do("install", "--codex")
	wantSound(r, "codex")

	// An earlier version had another text, and one more skill.
	const receipt = ".codex/.coordinate-agents-install.json"
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	replace(r, receipt, sum(r.Read(taskSkill)), sum("Old.")+`", "coordinate-retired": "`+sum("Old."))
	r.Write(taskSkill, "Old.")
	r.Write(".codex/skills/coordinate-retired/SKILL.md", "Old.")
	check := finding(r, "codex")
	contains(r, fmt.Sprint(check.OK, check.Details, check.Hint), "true", "stale", "coordinate-task", "coordinate-retired", "update --codex")
	r.Do("update")
	same(r, "the retired skill is there", r.Exists(".codex/skills/coordinate-retired"), false)
	wantSound(r, "codex")

	r.Must(os.Remove(r.Path(taskSkill)))
	same(r, "a missing skill", finding(r, "codex").Code, schemas.CodeInstallIncomplete)
	moved := r.Scratch + "/moved"
	r.Must(os.Mkdir(moved, 0o700))
	r.Must(os.Symlink(r.Bin+"/coordinate-agents", moved+"/coordinate-agents"))
	r.With("PATH=" + moved).Do("update")
	r.Must(os.RemoveAll(moved))
	contains(r, finding(r, "codex").Details, "cannot be run")
	r.Do("update")
	wantSound(r, "codex")

	r.Write(codexConfig, r.Read(codexConfig)+"enabled = false\n")
	contains(r, finding(r, "codex").Details, "switched off")
	replace(r, codexConfig, r.Bin, r.Scratch)
	contains(r, finding(r, "codex").Hint, "set its command to")

	r.Write(codexConfig, "[")
	r.Fails(schemas.CodeSettingsInvalid, "doctor")
}

func TestThePluginIsNotInstalledOverUnasked(t *testing.T) {
	r := atHome(t)
	r.Write(codexConfig, "[plugins.\"coordinate-agents@coordinate-agents\"]\nenabled = true\n")
	r.Fails(schemas.CodeInstallIncomplete, "doctor", "--codex")
	r.Write(".codex/plugins/cache/coordinate-agents/coordinate-agents/3.0.0/serve.sh", "")
	contains(r, finding(r, "codex").Details, "as a plugin")
	same(r, "installed for", assistants(r, "install"), "antigravity")
	r.Do("install", "--codex")
	contains(r, finding(r, "codex").Details, "twice")
}

func TestInstallersTakeTurns(t *testing.T) {
	r := atHome(t)
	before := snapshot(r, ".")
	var all []*apptest.Process
	for range 6 {
		all = append(all, r.Start("install"))
	}
	for _, p := range all {
		same(r, "errors", p.Wait().Stderr, "")
	}
	r.Do("uninstall")
	same(r, "after uninstalling", snapshot(r, "."), before)
}
