// Package external runs the adapters that users register, under Adapter Contract v1.
//
// An adapter is an executable that answers JSON requests on its standard streams, or
// a JavaScript module, for which a bridge does. It only describes a launch: every
// answer is checked here, and the caller starts the agent.
package external

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

const fileBytesMax = 256 << 20

// KindOf tells a module from an executable, by its name.
func KindOf(path string) api.AdapterKind {
	if slices.Contains([]string{".mjs", ".js", ".cjs"}, filepath.Ext(path)) {
		return api.AdapterModule
	}
	return api.AdapterExecutable
}

// Exact returns the one local file that an absolute path means, with no link left in
// it, and runs nothing.
func Exact(path string) (string, error) {
	exact, err := filepath.EvalSymlinks(path)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(exact)
	}
	var fault string
	switch {
	// A URL that was taken for a relative path has its scheme as a folder's name.
	case err != nil && regexp.MustCompile(`/[a-z][a-z+]+:`).MatchString(path):
		fault = "an adapter cannot be a URL or a package: nothing is downloaded or installed"
	case err != nil:
		fault = fmt.Sprintf("%s %s", path, unreadable(err))
	case info.IsDir():
		fault = path + " is a folder"
	case !info.Mode().IsRegular():
		fault = path + " is not a regular file"
	case KindOf(exact) == api.AdapterExecutable && !platform.MarkedAsProgram(info):
		fault = path + " is neither a JavaScript module nor marked as executable"
	default:
		return exact, nil
	}
	return "", schemas.Errorf(schemas.CodeInvalidAdapterConfig, "%s", fault).
		WithHint("name one file on this machine: a .mjs, .js or .cjs module, or an executable")
}

func unreadable(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "does not exist"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return "cannot be read: " + err.Error()
}

// Load runs the file that Exact gave, and returns what there is to register.
func Load(ctx context.Context, path string, env []string) (schemas.AdapterRegistration, error) {
	registration := schemas.AdapterRegistration{Path: path}
	p := program{registration: registration, env: env}
	var err error
	if registration.SHA256, err = hashFile(path); err != nil {
		return registration, p.fault("%s", unreadable(err))
	}
	described, err := p.description(p.run(ctx, nil, call{method: methodDescribe}))
	if err != nil {
		return registration, err
	}
	registration.ID, registration.Capabilities = described.ID, described.Capabilities
	if _, err := adapters.Find(described.ID); err == nil {
		return registration, p.fault("has the ID %q, which is a built-in adapter's", described.ID).WithHint("give it another ID")
	}
	return registration, nil
}

// Verify refuses a registration whose file is not what was registered. An agent can
// write where an adapter lies, and an adapter runs outside every sandbox.
func Verify(registration schemas.AdapterRegistration) error {
	p := program{registration: registration}
	switch sum, err := hashFile(registration.Path); {
	case err != nil:
		return p.fault("is registered as %s, which %s", registration.Path, unreadable(err)).
			Because(schemas.Cause{Kind: schemas.CauseAdapterMissing, Adapter: registration.ID})
	case sum != registration.SHA256:
		return p.changed("its file has changed since it was registered")
	default:
		return nil
	}
}

func hashFile(path string) (string, error) {
	// Opening a pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > fileBytesMax {
		return "", fmt.Errorf("it is not a regular file of at most %d MiB", fileBytesMax>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, io.LimitReader(file, fileBytesMax))
	return hex.EncodeToString(sum.Sum(nil)), err
}

// description reads and checks the answer to describe.
func (p program) description(got answers) (api.AdapterInfo, error) {
	said, err := decode[struct {
		ContractVersion *int             `json:"contractVersion"`
		ID              string           `json:"id"`
		Capabilities    map[string]*bool `json:"capabilities"`
	}](got, methodDescribe)
	info := api.AdapterInfo{ID: said.ID, ContractVersion: schemas.AdapterContractVersion}
	switch fault := validate.AdapterIDFault(said.ID); {
	case err != nil:
		return info, err
	case said.ContractVersion == nil:
		return info, p.fault("gives no contractVersion; it must be %d", info.ContractVersion)
	case *said.ContractVersion != info.ContractVersion:
		return info, p.fault("has contractVersion %d, and this program speaks only %d", *said.ContractVersion, info.ContractVersion)
	case fault != "":
		return info, p.fault("has the ID %s, which %s", document.Quote(said.ID), fault)
	}
	info.Capabilities, err = p.capabilities(said.Capabilities)
	return info, err
}

func (p program) capabilities(said map[string]*bool) (can schemas.Capabilities, err error) {
	names := []string{"detection", "configuration", "oneShotLaunch", "persistentSession"}
	for name := range said {
		if !slices.Contains(names, name) {
			return can, p.fault("has the unknown capability %s%s", document.Quote(name), document.DidYouMean(name, names))
		}
	}
	for i, into := range []*bool{&can.Detection, &can.Configuration, &can.OneShotLaunch, &can.PersistentSession} {
		if said[names[i]] == nil {
			return can, p.fault("must give the capability %s as true or false", names[i])
		}
		*into = *said[names[i]]
	}
	if !can.OneShotLaunch && !can.PersistentSession {
		return can, p.unsupported("can launch nothing").WithHint("turn on persistentSession or oneShotLaunch")
	}
	return can, nil
}

// Listed describes a registration to outside programs.
func Listed(r schemas.AdapterRegistration) api.ListedAdapter {
	return api.ListedAdapter{AdapterInfo: adapters.RegisteredInfo(r), Kind: KindOf(r.Path), Path: r.Path}
}
