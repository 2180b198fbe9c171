package install

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Check says how the installation stands in each assistant that has one, or that
// is named. It changes nothing.
func Check(which api.Assistants, env []string, dir string) ([]api.HealthCheck, error) {
	s := surroundings{env, dir}
	chosen, err := s.choose(which, func(a assistant) bool { return a.installed() || a.hasPlugin() })
	if err != nil {
		return nil, err
	}
	if len(chosen) == 0 {
		return []api.HealthCheck{{Name: "assistants", OK: true, Details: `none has the skills and tools, which "coordinate-agents install" adds`}}, nil
	}
	var checks []api.HealthCheck
	for _, a := range chosen {
		details, hint, fault := s.examine(a)
		check := api.HealthCheck{Name: "assistant " + a.id, OK: fault == nil, Details: details, Hint: hint}
		if err := schemas.AsError(failure(fault)); err != nil {
			check.Details, check.Code, check.Hint = err.Message, err.Code, err.Hint
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// examine describes one installation. A hint without a fault is a warning.
func (s surroundings) examine(a assistant) (details, hint string, fault error) {
	run := func(verb Verb, flags string) string {
		if a.placed {
			flags += " --" + a.id + "-home FOLDER"
		}
		return fmt.Sprintf(`run "%s %s --%s%s"`, programName, verb, a.id, flags)
	}
	if !a.installed() && a.hasPlugin() {
		return "installed as a plugin, which " + a.name + " itself updates", "", nil
	}
	items, err := survey(a, readReceipt(a.home), s.program())
	if err != nil {
		return "", "", err
	}
	found := map[state][]string{}
	for _, i := range items {
		if i.wanted || i.state == stale || i.state == fromNode {
			found[i.state] = append(found[i.state], i.label())
		}
	}
	list := func(labels []string) string { return strings.Join(labels, ", ") }
	altered := slices.Concat(found[edited], found[foreign])
	mend := run(Update, "")
	if altered != nil {
		mend = run(Update, " --force") + ", which keeps a backup"
	}
	unusable, off := s.examineEntry(a)
	if unusable != "" && found[edited] != nil {
		mend = fmt.Sprintf("to keep what you have added to it, set its command to %s; or %s", s.program(), mend)
	}
	switch {
	case found[fromNode] != nil:
		return "the Node program's skill is still installed: " + list(found[fromNode]), mend, nil
	case len(found[missing]) == len(items):
		return "", "", schemas.Errorf(schemas.CodeInstallIncomplete, "nothing is installed in %s", a.home).WithHint("%s", run(Install, ""))
	case found[missing] != nil:
		return "", "", schemas.Errorf(schemas.CodeInstallIncomplete, "missing: %s", list(found[missing])).WithHint("%s", mend)
	case unusable != "":
		return "", "", schemas.Errorf(schemas.CodeInstallIncomplete, "the entry in %s %s", a.settings, unusable).WithHint("%s", mend)
	case off:
		return "the entry in " + a.settings + " is switched off", "if that is not as you want it, switch it on there", nil
	case found[stale] != nil:
		return "stale: " + list(found[stale]), mend, nil
	case altered != nil:
		return "not as this program writes it: " + list(altered), "if that is not as you want it, " + mend, nil
	case a.hasPlugin():
		return "installed both as a plugin and in " + a.home + ", so it has each skill twice", run(Uninstall, ""), nil
	default:
		return fmt.Sprintf("%d skills and the MCP entry are installed in %s", len(items)-1, a.home), "", nil
	}
}

// examineEntry says why the assistant could not start what its entry names, if so, and whether it would try.
func (s surroundings) examineEntry(a assistant) (unusable string, off bool) {
	file, err := readSettings(a.settings, a.format)
	if err != nil {
		return "", false
	}
	value, _ := file.entry()
	if command := recast[entry](value).Command; !s.hasCommand(command) {
		unusable = fmt.Sprintf("names %q, which cannot be run", command)
	}
	keys := recast[tree](value)
	return unusable, keys["enabled"] == false || keys["disabled"] == true
}
