package cluster

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	keyJournalURL = "journal.url"
	moveToCluster = "coordinate-agents journal move cluster"
	// workerSilenceLeast is a few beats, so that one lost message interrupts nothing.
	workerSilenceLeast = 3 * time.Second
)

// Keys names the settings that are kept beside the journal, since they say where it is.
var Keys = []string{
	keyJournalURL, "journal.name", "journal.credentials", "journal.tlsCa", "journal.tlsCert", "journal.tlsKey", "journal.allowUnsynced",
	"workers.credentials", "workers.silence",
}

// Field points at the setting that one of Keys names.
func Field(s *schemas.ClusterSettings, key string) any {
	return map[string]any{
		keyJournalURL: &s.URL, "journal.name": &s.Name, "journal.credentials": &s.Credentials, "journal.tlsCa": &s.TLSCA, "journal.tlsCert": &s.TLSCert,
		"journal.tlsKey": &s.TLSKey, "journal.allowUnsynced": &s.AllowUnsynced, "workers.credentials": &s.WorkerCredentials, "workers.silence": &s.WorkerSilence,
	}[key]
}

// Value shows the setting that one of Keys names.
func Value(c *call.Call, key string) (out api.ConfigValueResult, err error) {
	settings, err := c.Repo.Journal().Settings()
	if err != nil {
		return out, err
	}
	settings.WorkerSilence = cmp.Or(settings.WorkerSilence, schemas.TimeLimit(workerSilenceDefault.String()))
	out.Key, out.Path = key, c.Repo.Journal().SettingsPath()
	out.Value, err = schemas.Marshal(Field(&settings, key))
	if string(out.Value) == `""` {
		out.Value = schemas.Raw("null")
	}
	if settings.URL != "" && !settings.InUse {
		out.Next = moveToCluster
	}
	return out, err
}

// Set changes one setting, and stops a daemon that goes by the old one. A
// journal with no events is on the cluster from then on; any other has to be moved.
func Set(c *call.Call, key, value string) (out api.ConfigValueResult, err error) {
	dir := c.Repo.Journal()
	settings, err := dir.Settings()
	before := settings
	invalid := parseSetting(&settings, key, value)
	if err := cmp.Or(err, c.RefuseInAnySession("change the configuration"), invalid); err != nil {
		return out, err
	}
	if err := c.Repo.MakeStateDir(); err != nil {
		return out, err
	}
	settings.Name = cmp.Or(settings.Name, schemas.ClusterName(filepath.Base(c.Repo.Home)))
	if settings != before && (settings.InUse || dir.CheckEmpty() == nil) {
		lock, err := c.TakeJournal(c.Ctx)
		if err != nil {
			return out, err
		}
		defer func() { _ = lock.Release() }()
		if dir.CheckEmpty() == nil {
			settings.InUse = settings.URL != ""
		}
	}
	if key == keyJournalURL && !before.InUse {
		settings.Repository = bundle.FirstCommit(c.Ctx, c.Git())
	}
	if settings.InUse && settings.URL == "" {
		return out, call.Invalid("the journal is on that cluster").WithHint("bring it back first: coordinate-agents journal move local")
	}
	if err := dir.SaveSettings(settings); err != nil {
		return out, err
	}
	return Value(c, key)
}

func parseSetting(settings *schemas.ClusterSettings, key, value string) (err error) {
	switch field := Field(settings, key).(type) {
	case *string:
		*field = strings.TrimSpace(value)
		switch {
		case *field == "":
		case key == keyJournalURL:
			return journal.CheckURL(*field)
		case !schemas.ValidClusterName(*field):
			return call.Invalid("%s is no valid name", document.Quote(value)).WithHint(schemas.ClusterNameRule)
		}
	case *schemas.Path:
		*field = ""
		if value == "" {
			return nil
		}
		path, _ := filepath.Abs(value)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			// The value is not quoted, as it may be the secret itself.
			return call.Invalid("%s must name a file that exists", key).WithHint("it holds the path of a file, never a secret")
		}
		*field = schemas.Path(path)
	case *bool:
		if *field, err = strconv.ParseBool(cmp.Or(value, "false")); err != nil {
			return call.Invalid("%s must be true or false, not %s", key, document.Quote(value))
		}
	case *schemas.TimeLimit:
		*field = schemas.TimeLimit(value)
		if value != "" && field.Std() < workerSilenceLeast {
			return call.Invalid("%s must be a time of at least %s, such as 2m, not %s", key, workerSilenceLeast, document.Quote(value))
		}
	}
	return nil
}
