package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const kindEntry = "mcp"

// registration is our MCP entry in one settings file.
type registration struct {
	receipt *receipt
	file    settings
	want    entry
}

func surveyEntry(a assistant, r *receipt, program string) (item, error) {
	file, err := readSettings(a.settings, a.format)
	if err != nil {
		return item{}, err
	}
	g := registration{r, file, a.entry(program, file.tree)}
	return item{
		InstallItem: api.InstallItem{Kind: kindEntry, Name: prompt.ToolServerName, Path: a.settings},
		state:       g.state(), wanted: true, prepare: g.prepare, note: g.note,
	}, nil
}

// recast reads a value as another type, as far as it fits.
func recast[T any](value any) (out T) {
	data, _ := schemas.Marshal(value)
	_ = schemas.Unmarshal(data, &out)
	return out
}

// fingerprint ignores layout and order, as assistants rewrite their settings.
func fingerprint(value any) string {
	data, _ := schemas.Marshal(recast[any](value))
	return digest(string(data))
}

func (g registration) note() { g.receipt.Entry = fingerprint(g.want) }

func (g registration) state() state {
	value, found := g.file.entry()
	switch has := recast[entry](value); {
	case !found:
		return missing
	case fingerprint(value) == fingerprint(g.want):
		return current
	case fingerprint(value) == g.receipt.Entry:
		return stale
	case slices.Equal(has.Args, g.want.Args) && (has.Command == programName || platform.SameFile(has.Command, g.want.Command)):
		return adapted
	case g.receipt.Entry != "":
		return edited
	default:
		return foreign
	}
}

func (g registration) prepare(place bool) (change, error) {
	next, commented, err := g.file.without(g.receipt.Inserted)
	var added string
	if err == nil && place {
		next, added, err = next.with(g.want)
	}
	if err != nil {
		return nil, err
	}
	return func(backUp bool) (backup string, err error) {
		if backUp || commented {
			backup, err = g.receipt.backupPath(filepath.Base(g.file.path))
			if err == nil {
				err = writeFile(backup, g.file.mark+g.file.text, 0o600)
			}
			if err != nil {
				return "", err
			}
		}
		err = g.write(next)
		if err == nil {
			g.receipt.Entry, g.receipt.Inserted = "", added
			if place {
				g.note()
			}
		}
		return backup, err
	}, checkWritable(g.file.path)
}

// write replaces the file, unless its assistant has written to it since it was read.
func (g registration) write(next settings) error {
	path := g.file.path
	if now, err := readFile(path); err != nil || now != g.file.mark+g.file.text {
		return schemas.Errorf(schemas.CodeInstallFailed, "%s changed while it was being edited", path).WithHint("run the command again")
	}
	info, err := os.Lstat(path)
	if err != nil {
		if err := g.receipt.makeDir(filepath.Dir(path)); err != nil {
			return err
		}
		g.receipt.noteMade(path)
	} else if strings.TrimSpace(next.text) == "" && info.Mode().IsRegular() && g.receipt.made(path) {
		return os.Remove(path)
	}
	return writeFile(path, next.mark+next.text, 0o600)
}
