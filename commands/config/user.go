package config

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
	"coordinate-agents/sessions/redact"
)

// UserConfigPath is the file in the caller's home that serves all their repositories.
func UserConfigPath(c *call.Call) string {
	return filepath.Join(c.UserHome(), ".coordinate-agents", "config.json")
}

// ReadUser reads the user's configuration, which is empty if there is no file.
func ReadUser(c *call.Call) (schemas.UserConfig, error) {
	if c.IsReader() {
		return schemas.UserConfig{}, nil // This machine's says nothing about the coordinator's agents.
	}
	content, err := ReadConfigFile(UserConfigPath(c))
	if errors.Is(err, fs.ErrNotExist) {
		return schemas.UserConfig{Version: 1, Agents: map[schemas.AgentID]schemas.AgentCommand{}}, nil
	}
	if err != nil {
		return schemas.UserConfig{}, err
	}
	return validate.UserConfig(schemas.Document{Name: UserConfigPath(c), Bytes: content})
}

// Read reads the project's configuration and the user's. Of two faults, it returns the project's.
func Read(c *call.Call) (Project, schemas.UserConfig, error) { return ReadAt(c, api.Moment{}) }

// ReadAt is Read with the project's configuration of a moment. The user's is always the present one.
func ReadAt(c *call.Call, at api.Moment) (Project, schemas.UserConfig, error) {
	p, projectErr := ProjectAt(c, at)
	user, userErr := ReadUser(c)
	return p, user, cmp.Or(projectErr, userErr)
}

// ReadTrusted is Read for a call that will run or write something.
func ReadTrusted(c *call.Call) (Project, schemas.UserConfig, error) {
	p, projectErr := TrustedProject(c)
	user, userErr := ReadUser(c)
	return p, user, cmp.Or(projectErr, userErr)
}

// EditUser changes one agent in the user's configuration.
func EditUser(c *call.Call, id schemas.AgentID, edit func(*schemas.AgentCommand)) error {
	return EditUserFile(c, func(config *schemas.UserConfig) (schemas.Payload, error) {
		command := config.Agents[id]
		edit(&command)
		if !reflect.DeepEqual(command, config.Agents[id]) {
			config.Agents[id] = command
		}
		command.Args = c.RedactArgs(command.Args)
		return schemas.UserConfigChanged{Agent: id, Command: command}, nil
	})
}

// UnmaskArgs puts the secrets back into arguments that were edited as they are shown, which is
// masked. A masked one stands for the present argument that looks the same, after the same one.
func UnmaskArgs(c *call.Call, id schemas.AgentID, edited []string) ([]string, error) {
	config, err := ReadUser(c)
	if err != nil {
		return nil, err
	}
	present := config.Agents[id].Args
	shown, args := c.RedactArgs(present), slices.Clone(edited)
	place := func(list []string, i int) string {
		if i > 0 && strings.HasPrefix(list[i], redact.Mask) {
			return list[i-1] + " " + list[i]
		}
		return list[i]
	}
	for i, arg := range edited {
		if !strings.Contains(arg, redact.Mask) {
			continue
		}
		var meant []string
		for j := range shown {
			if place(shown, j) == place(edited, i) {
				meant = append(meant, present[j])
			}
		}
		if slices.Equal(shown, edited) {
			meant = present[i : i+1]
		}
		if len(meant) != 1 {
			return nil, call.Invalid("%s stands for a secret that is not shown, and it is unclear which", document.Quote(arg)).WithHint("write the secret itself in its place")
		}
		args[i] = meant[0]
	}
	return args, nil
}

// SettingChanged is the record of a user's setting that now has a value, which must be redacted.
func SettingChanged(key string, value any) (schemas.Payload, error) {
	raw, err := schemas.Marshal(value)
	return schemas.UserSettingChanged{Key: key, Value: raw}, err
}

// EditUserFile changes the user's configuration, and records what edit returns if
// it did change. The file is locked, because the daemons of several repositories share it.
func EditUserFile(c *call.Call, edit func(*schemas.UserConfig) (schemas.Payload, error)) error {
	if err := c.RefuseInAnySession("change the configuration"); err != nil {
		return err
	}
	path := UserConfigPath(c)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	config, err := ReadUser(c)
	if err != nil {
		return err
	}
	before, _ := schemas.MarshalIndent(config) // it was just read from JSON
	change, err := edit(&config)
	if err != nil {
		return err
	}
	content, err := schemas.MarshalIndent(config)
	if err != nil || bytes.Equal(before, content) {
		return err
	}
	if _, err := validate.UserConfig(schemas.Document{Name: "the new " + path, Bytes: content}); err != nil {
		return err
	}
	if c.Journal != nil {
		// The event goes first, since after a crash an unchanged file would not show that one is owed.
		_, err = c.CommitOnce(func(*projections.State) (decide.Events, error) { return decide.Events{decide.Note(change)}, nil })
		if err != nil {
			return err
		}
	}
	return writeConfigFile(path, content)
}

// BellIsOn reports whether the user wants the terminal's bell rung, as is the default.
func BellIsOn(c *call.Call) bool {
	user, _ := ReadUser(c)
	return *cmp.Or(user.Notify.Bell, new(true))
}
