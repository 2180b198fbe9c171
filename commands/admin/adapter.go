package admin

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/conformance"
	"coordinate-agents/adapters/external"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// AdapterList lists the built-in adapters and the registered ones, and runs none.
func AdapterList(c *call.Call, _ api.None) (api.AdapterListResult, error) {
	out := api.AdapterListResult{UserConfigPath: config.UserConfigPath(c)}
	user, err := config.ReadUser(c)
	for _, adapter := range adapters.Builtin() {
		out.Adapters = append(out.Adapters, api.ListedAdapter{AdapterInfo: adapter.Info(), Kind: api.AdapterBuiltin})
	}
	for _, registration := range user.Adapters {
		listed := external.Listed(registration)
		if fault := schemas.AsError(external.Verify(registration)); fault != nil {
			listed.Problem = fault.Message + "; " + fault.Hint
		}
		out.Adapters = append(out.Adapters, listed)
	}
	return out, err
}

const changeAdapters = "register or remove an adapter"

// AdapterRegister replaces an earlier registration of the same file.
func AdapterRegister(c *call.Call, in api.AdapterRegisterInput) (out api.AdapterRegisterResult, err error) {
	path, err := external.Exact(c.FromRoot(string(in.File)))
	if err := cmp.Or(c.RefuseInAnySession(changeAdapters), err); err != nil {
		return out, err
	}
	registration, err := external.Load(c.Ctx, path, c.Env)
	if err != nil {
		return out, err
	}
	err = config.EditUserFile(c, func(user *schemas.UserConfig) (schemas.Payload, error) {
		if _, holder, _ := adapters.Lookup(*user, registration.ID); holder != nil && holder.Path != path {
			return nil, schemas.Errorf(schemas.CodeInvalidAdapterConfig, "the adapter ID %s is taken by %s", holder.ID, holder.Path).
				WithHint("give this one another ID, or first: coordinate-agents adapter remove %s", holder.ID)
		}
		i := slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return r.Path == path })
		if i < 0 {
			i, user.Adapters = len(user.Adapters), append(user.Adapters, schemas.AdapterRegistration{})
		}
		out.Changed, user.Adapters[i] = user.Adapters[i] != registration, registration
		return config.SettingChanged("adapter."+registration.ID, registration)
	})
	if err != nil {
		return out, err
	}
	out.Adapter = external.Listed(registration)
	out.AdapterListResult, err = AdapterList(c, api.None{})
	return out, err
}

// AdapterRemove unregisters an adapter by its ID or its file, and names the agents that still use it.
func AdapterRemove(c *call.Call, in api.AdapterRef) (out api.AdapterRemoveResult, err error) {
	if err := c.RefuseInAnySession(changeAdapters); err != nil {
		return out, err
	}
	err = config.EditUserFile(c, func(user *schemas.UserConfig) (schemas.Payload, error) {
		path := platform.RealPath(c.FromRoot(string(in.Adapter)))
		i := slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return r.ID == string(in.Adapter) })
		if i < 0 {
			i = slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return platform.RealPath(r.Path) == path })
		}
		if i < 0 {
			return nil, notRegistered(in.Adapter)
		}
		out.Adapter = external.Listed(user.Adapters[i])
		user.Adapters = slices.Delete(user.Adapters, i, i+1)
		return config.SettingChanged("adapter."+out.Adapter.ID, nil)
	})
	if err != nil {
		return out, err
	}
	out.UsedBy = agentsUsing(c, out.Adapter.ID)
	out.AdapterListResult, err = AdapterList(c, api.None{})
	return out, err
}

func notRegistered(name api.IDOrPath) error {
	fault := "is not a registered adapter"
	if _, err := adapters.Find(string(name)); err == nil {
		fault = "is built in, and cannot be removed"
	}
	return schemas.Errorf(schemas.CodeInvalidAdapterConfig, "%q %s", name, fault).WithHint("see which are registered: coordinate-agents adapter list")
}

// agentsUsing lists the project's agents with an adapter, if there is a project to read.
func agentsUsing(c *call.Call, adapter string) (ids []schemas.AgentID) {
	if c.Repo.Home == "" {
		return nil
	}
	p, _ := config.ReadProject(c)
	for _, agent := range p.Agents {
		if agent.Adapter == adapter {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

// AdapterConformance runs the conformance kit on an adapter, and fails if any case does.
func AdapterConformance(c *call.Call, in api.AdapterConformanceInput) (out api.AdapterConformanceResult, err error) {
	self, err := os.Executable()
	if err != nil {
		return out, err
	}
	kit := conformance.Kit{Env: call.WithoutSession(c.Env), Executable: self, Args: in.Args}
	if builtin, _ := adapters.Find(string(in.Adapter)); builtin != nil {
		out, err = kit.Builtin(c.Ctx, builtin)
	} else if path, fault := adapterFile(c, in.Adapter); fault != nil {
		return out, fault
	} else {
		out, err = kit.File(c.Ctx, path)
	}
	var failed []string
	for i, tried := range out.Cases {
		out.Cases[i].Reason, out.Cases[i].Details = c.Redact(tried.Reason), c.Redact(tried.Details)
		if !tried.OK {
			failed = append(failed, tried.Name)
		}
	}
	if err != nil || failed == nil {
		return out, err
	}
	return out, call.WithResult(schemas.Errorf(schemas.CodeInvalidAdapterConfig, "the adapter %s fails %d of %d cases: %s",
		cmp.Or(out.Adapter.ID, out.Adapter.Path), len(failed), len(out.Cases), strings.Join(failed, ", ")).
		WithHint("mend what each case's reason names, and run this again"))
}

// adapterFile finds the file of a registered ID, or the one that a name means. An
// ID stands only for what was registered.
func adapterFile(c *call.Call, name api.IDOrPath) (string, error) {
	if name.IsPath() {
		return external.Exact(c.FromRoot(string(name)))
	}
	user, err := config.ReadUser(c)
	if err != nil {
		return "", err
	}
	_, registration, unknown := adapters.Lookup(user, string(name))
	if registration != nil {
		return registration.Path, external.Verify(*registration)
	}
	// This runs in the client, where a bare name may be a file in the current folder.
	path, _ := filepath.Abs(string(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", unknown
	}
	return external.Exact(path)
}
