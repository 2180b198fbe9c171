package commands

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
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func adapterOperations() []*Operation {
	return []*Operation{
		changes("adapter.register", "Trust one local file as an adapter, for you on this machine.", adapterRegister).at(InDaemonIfAny),
		reads("adapter.list", "List the built-in and the registered adapters. Runs none of them.", adapterList).at(Anywhere),
		changes("adapter.remove", "Forget a registered adapter. Its file stays.", adapterRemove).at(InDaemonIfAny),
		reads("adapter.conformance", "Check an adapter against the contract, with a stand-in agent.", adapterConformance).at(Anywhere),
	}
}

func adapterList(c *Call, _ api.None) (api.AdapterListResult, error) {
	out := api.AdapterListResult{UserConfigPath: c.userConfigPath()}
	user, err := c.readUser()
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

func (c *Call) refuseAdapterChange() error {
	return c.refuseInAnySession("register or remove an adapter")
}

// adapterRegister replaces an earlier registration of the same file.
func adapterRegister(c *Call, in api.AdapterRegisterInput) (out api.AdapterRegisterResult, err error) {
	path, err := external.Exact(c.fromRoot(string(in.File)))
	if err := cmp.Or(c.refuseAdapterChange(), err); err != nil {
		return out, err
	}
	registration, err := external.Load(c.ctx, path, c.env)
	if err != nil {
		return out, err
	}
	err = c.editUserFile(func(user *schemas.UserConfig) (schemas.Payload, error) {
		if _, holder, _ := adapters.Lookup(*user, registration.ID); holder != nil && holder.Path != path {
			return nil, schemas.Errorf(schemas.CodeInvalidAdapterConfig, "the adapter ID %s is taken by %s", holder.ID, holder.Path).
				WithHint("give this one another ID, or first: coordinate-agents adapter remove %s", holder.ID)
		}
		i := slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return r.Path == path })
		if i < 0 {
			i, user.Adapters = len(user.Adapters), append(user.Adapters, schemas.AdapterRegistration{})
		}
		out.Changed, user.Adapters[i] = user.Adapters[i] != registration, registration
		return settingChanged("adapter."+registration.ID, registration)
	})
	if err != nil {
		return out, err
	}
	out.Adapter = external.Listed(registration)
	out.AdapterListResult, err = adapterList(c, api.None{})
	return out, err
}

func adapterRemove(c *Call, in api.AdapterRef) (out api.AdapterRemoveResult, err error) {
	if err := c.refuseAdapterChange(); err != nil {
		return out, err
	}
	err = c.editUserFile(func(user *schemas.UserConfig) (schemas.Payload, error) {
		path := platform.RealPath(c.fromRoot(string(in.Adapter)))
		i := slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return r.ID == string(in.Adapter) })
		if i < 0 {
			i = slices.IndexFunc(user.Adapters, func(r schemas.AdapterRegistration) bool { return platform.RealPath(r.Path) == path })
		}
		if i < 0 {
			return nil, notRegistered(in.Adapter)
		}
		out.Adapter = external.Listed(user.Adapters[i])
		user.Adapters = slices.Delete(user.Adapters, i, i+1)
		return settingChanged("adapter."+out.Adapter.ID, nil)
	})
	if err != nil {
		return out, err
	}
	out.UsedBy = c.agentsUsing(out.Adapter.ID)
	out.AdapterListResult, err = adapterList(c, api.None{})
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
func (c *Call) agentsUsing(adapter string) (ids []schemas.AgentID) {
	if c.rt.repo.Home == "" {
		return nil
	}
	p, _ := c.readProject()
	for _, agent := range p.Agents {
		if agent.Adapter == adapter {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

func adapterConformance(c *Call, in api.AdapterConformanceInput) (out api.AdapterConformanceResult, err error) {
	self, err := os.Executable()
	if err != nil {
		return out, err
	}
	kit := conformance.Kit{Env: WithoutSession(c.env), Executable: self, Args: in.Args}
	if builtin, _ := adapters.Find(string(in.Adapter)); builtin != nil {
		out, err = kit.Builtin(c.ctx, builtin)
	} else if path, fault := c.adapterFile(in.Adapter); fault != nil {
		return out, fault
	} else {
		out, err = kit.File(c.ctx, path)
	}
	var failed []string
	for i, tried := range out.Cases {
		out.Cases[i].Reason, out.Cases[i].Details = c.redact(tried.Reason), c.redact(tried.Details)
		if !tried.OK {
			failed = append(failed, tried.Name)
		}
	}
	if err != nil || failed == nil {
		return out, err
	}
	return out, withResult{schemas.Errorf(schemas.CodeInvalidAdapterConfig, "the adapter %s fails %d of %d cases: %s",
		cmp.Or(out.Adapter.ID, out.Adapter.Path), len(failed), len(out.Cases), strings.Join(failed, ", ")).
		WithHint("mend what each case's reason names, and run this again")}
}

// adapterFile finds the file of a registered ID, or the one that a name means. An
// ID stands only for what was registered.
func (c *Call) adapterFile(name api.IDOrPath) (string, error) {
	if name.IsPath() {
		return external.Exact(c.fromRoot(string(name)))
	}
	user, err := c.readUser()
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
