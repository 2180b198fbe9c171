package commands

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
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

var clusterKeys = []string{
	keyJournalURL, "journal.name", "journal.credentials", "journal.tlsCa", "journal.tlsCert", "journal.tlsKey", "journal.allowUnsynced",
	"workers.credentials", "workers.silence",
}

// clusterField points at the setting that one of clusterKeys names.
func clusterField(s *schemas.ClusterSettings, key string) any {
	return map[string]any{
		keyJournalURL: &s.URL, "journal.name": &s.Name, "journal.credentials": &s.Credentials, "journal.tlsCa": &s.TLSCA, "journal.tlsCert": &s.TLSCert,
		"journal.tlsKey": &s.TLSKey, "journal.allowUnsynced": &s.AllowUnsynced, "workers.credentials": &s.WorkerCredentials, "workers.silence": &s.WorkerSilence,
	}[key]
}

// besideJournal has the settings of a cluster read and written with no daemon, which could not start while they are wrong.
func (op *Operation) besideJournal(otherwise Place) *Operation {
	op.place = func(input any) Place {
		key := ""
		switch in := input.(type) {
		case *api.ConfigGetInput:
			key = in.Key
		case *api.ConfigSetInput:
			key = in.Key
		case *api.ConfigUnsetInput:
			key = in.Key
		}
		if clusterField(new(schemas.ClusterSettings), key) != nil {
			return InRepository
		}
		return otherwise
	}
	return op
}

func (c *Call) clusterValue(key string) (out api.ConfigValueResult, err error) {
	settings, err := c.rt.repo.Journal().Settings()
	if err != nil {
		return out, err
	}
	settings.WorkerSilence = cmp.Or(settings.WorkerSilence, schemas.TimeLimit(workerSilenceDefault.String()))
	out.Key, out.Path = key, c.rt.repo.Journal().SettingsPath()
	out.Value, err = schemas.Marshal(clusterField(&settings, key))
	if string(out.Value) == `""` {
		out.Value = schemas.Raw("null")
	}
	if settings.URL != "" && !settings.InUse {
		out.Next = moveToCluster
	}
	return out, err
}

// setCluster changes one setting, and stops a daemon that goes by the old one. A
// journal with no events is on the cluster from then on; any other has to be moved.
func (c *Call) setCluster(key, value string) (out api.ConfigValueResult, err error) {
	dir := c.rt.repo.Journal()
	settings, err := dir.Settings()
	before := settings
	if err := cmp.Or(err, c.refuseInAnySession("change the configuration"), c.parseCluster(&settings, key, value), c.rt.repo.MakeStateDir()); err != nil {
		return out, err
	}
	settings.Name = cmp.Or(settings.Name, schemas.ClusterName(filepath.Base(c.rt.repo.Home)))
	if settings != before && (settings.InUse || dir.CheckEmpty() == nil) {
		lock, err := c.rt.options.TakeJournal(c.ctx)
		if err != nil {
			return out, err
		}
		defer func() { _ = lock.Release() }()
		if dir.CheckEmpty() == nil {
			settings.InUse = settings.URL != ""
		}
	}
	if key == keyJournalURL && !before.InUse {
		settings.Repository = bundle.FirstCommit(c.ctx, c.git())
	}
	if settings.InUse && settings.URL == "" {
		return out, invalid("the journal is on that cluster").WithHint("bring it back first: coordinate-agents journal move local")
	}
	if err := dir.SaveSettings(settings); err != nil {
		return out, err
	}
	return c.clusterValue(key)
}

func (c *Call) parseCluster(settings *schemas.ClusterSettings, key, value string) (err error) {
	switch field := clusterField(settings, key).(type) {
	case *string:
		*field = strings.TrimSpace(value)
		if *field == "" {
			return nil
		} else if key == keyJournalURL {
			return journal.CheckURL(*field)
		} else if !schemas.ValidClusterName(*field) {
			return invalid("%s is no valid name", document.Quote(value)).WithHint(schemas.ClusterNameRule)
		}
	case *schemas.Path:
		*field = ""
		if value == "" {
			return nil
		}
		path, _ := filepath.Abs(value)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			// The value is not quoted, as it may be the secret itself.
			return invalid("%s must name a file that exists", key).WithHint("it holds the path of a file, never a secret")
		}
		*field = schemas.Path(path)
	case *bool:
		if *field, err = strconv.ParseBool(cmp.Or(value, "false")); err != nil {
			return invalid("%s must be true or false, not %s", key, document.Quote(value))
		}
	case *schemas.TimeLimit:
		*field = schemas.TimeLimit(value)
		if value != "" && field.Std() < workerSilenceLeast {
			return invalid("%s must be a time of at least %s, such as 2m, not %s", key, workerSilenceLeast, document.Quote(value))
		}
	}
	return nil
}

func journalMove(c *Call, in api.JournalMoveInput) (out api.JournalMoveResult, err error) {
	settings, err := c.rt.repo.Journal().Settings()
	err = cmp.Or(err, c.refuseInAnySession("move the journal"))
	switch {
	case err != nil:
		return out, err
	case in.To != "cluster" && in.To != "local":
		return out, invalid("a journal moves to cluster or to local, not to %s", document.Quote(in.To))
	case in.To == "cluster" && settings.URL == "":
		return out, invalid("no cluster has been named").WithHint("name one: coordinate-agents config set journal.url tls://HOST:PORT")
	case in.To == "cluster" && in.FromCopy, in.To == "local" && in.TakeOver:
		return out, invalid("--from-copy is for a move to local, and --take-over for one to cluster")
	case in.To == "local" && settings.InUse && !in.FromCopy:
		state := projections.New()
		_ = c.rt.repo.Journal().ScanCopy(state.Apply) // The move itself reports a copy that is not whole.
		if len(state.Remote) > 0 {
			return out, schemas.Errorf(schemas.CodeTaskAlreadyRunning, "workers have %s in hand, and could not hand it back to an embedded journal", state.Remote[0]).
				WithHint("wait for them, or use \"coordinate-agents worker drain\" or \"graph stop\"; if the cluster is gone for good, add --from-copy")
		}
	}
	lock, err := c.rt.options.TakeJournal(c.ctx)
	if err != nil {
		return out, err
	}
	defer func() { _ = lock.Release() }()
	settings.Repository = ""
	if in.TakeOver {
		if err := c.rt.repo.Journal().SaveSettings(settings); err != nil {
			return out, err
		}
	}
	var head journal.Head
	if in.To == "cluster" {
		head, err = lock.MoveToCluster(c.ctx, c.rt.options.Log)
	} else {
		head, err = lock.MoveToLocal(c.ctx, in.FromCopy, c.rt.options.Log)
	}
	if in.To == "local" && schemas.HasCode(err, schemas.CodeClusterUnreachable) {
		err = schemas.AsError(err).WithHint("run the command again once it does; if it is gone for good, add --from-copy")
	}
	if err == nil && in.TakeOver {
		err = os.WriteFile(c.rt.takeOverPath(), []byte(head.Hash), 0o600)
	}
	return api.JournalMoveResult{JournalResult: journalResult(head, ""), To: in.To}, err
}

// takeOverPath holds the head hash at which a person has let this checkout take the journal over.
func (rt *Runtime) takeOverPath() string { return filepath.Join(rt.repo.StateDir(), "take-over") }

// checkCoordinator refuses a shared journal in which another checkout has agents at work.
// They are not to be found from here, so settling would take them for dead.
func (rt *Runtime) checkCoordinator(j *journal.Journal, st *store.Store) error {
	if allowed, err := os.ReadFile(rt.takeOverPath()); !j.Replicated() || err == nil && string(allowed) == j.Head().Hash {
		return nil
	}
	client := rt.own("daemon.settle").git()
	foreignSession := func(session *projections.Session) bool {
		if session.Venue() == projections.InTerminal {
			return disk.Missing(rt.repo.SessionDir(session.Record.ID))
		}
		_, err := client.Worktree(session.Record.Cwd)
		return err != nil
	}
	foreign := store.View(st, func(s *projections.State) bool {
		foreignChecks := func(id schemas.TaskID) bool {
			owner, _ := repo.Find(s.Job(id).Checkout)
			return s.Checking(id) && owner.Common != rt.repo.Common
		}
		return slices.ContainsFunc(s.Live(), foreignSession) || slices.ContainsFunc(s.ActiveJobs(), foreignChecks)
	})
	if !foreign {
		return nil
	}
	return schemas.Errorf(schemas.CodeLeaseHeld, "another checkout has agents or checks at work on the journal %s", j.Cluster().Name).
		WithHint("go on there, or only read it with \"inspector --url\"; if that machine is gone for good, run \"coordinate-agents journal move cluster --take-over\"")
}
