package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"coordinate-agents/platform"
	"coordinate-agents/schemas"
)

const (
	dialTimeout = time.Second
	// pingInterval finds a connection that has gone dead without a word within three of itself.
	pingInterval = 2 * time.Second
)

// Subject names something of one journal's on a cluster. The name must be valid.
func Subject(name, rest string) string { return "coordinate-agents." + name + "." + rest }

// SettingsPath is the file that says which cluster the journal is on, if any.
func (d Dir) SettingsPath() string { return filepath.Join(string(d), "cluster.json") }

// Settings returns the zero value where no cluster has been named.
func (d Dir) Settings() (settings schemas.ClusterSettings, err error) {
	data, err := os.ReadFile(d.SettingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err == nil {
		err = schemas.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &settings)
	}
	if err != nil {
		return settings, schemas.Errorf(schemas.CodeInvalidAgentConfig, "cannot read %s: %v", d.SettingsPath(), err).WithHint("mend that file: it says where the journal is")
	}
	return settings, nil
}

// SaveSettings replaces the settings in one step. A daemon reads them when it starts.
func (d Dir) SaveSettings(settings schemas.ClusterSettings) error {
	data, err := schemas.MarshalIndent(settings)
	if err != nil {
		return err
	}
	next := d.SettingsPath() + ".new"
	if err := cmp.Or(os.WriteFile(next, data, 0o600), platform.SyncPath(next)); err != nil {
		return writeFailed(string(d), err)
	}
	return cmp.Or(platform.Rename(next, d.SettingsPath()), platform.SyncPath(string(d)))
}

// CheckURL refuses what is no list of servers, and a password, which would be shown wherever the address is.
func CheckURL(servers string) error {
	for server := range strings.SplitSeq(servers, ",") {
		address, err := url.Parse(strings.TrimSpace(server))
		switch {
		case strings.Contains(server, "@"):
			return schemas.Errorf(schemas.CodeInvalidArgument, "a server's address may hold no user or password").WithHint("put USER:PASSWORD in a file, and name that as the credentials")
		case err != nil || address.Host == "" || (address.Scheme != "nats" && address.Scheme != "tls"):
			return schemas.Errorf(schemas.CodeInvalidArgument, "%.200q is no address of a NATS server", server).WithHint("write tls://HOST:PORT or nats://HOST:PORT, with commas between several")
		}
	}
	return nil
}

// Connect reaches a cluster, and from then on reconnects for as long as it takes.
// While it is cut off, whatever is sent fails at once instead of waiting in a buffer.
func Connect(cluster schemas.Cluster) (*nats.Conn, error) {
	if err := CheckURL(cluster.URL); err != nil {
		return nil, err
	}
	options := []nats.Option{
		nats.Name("coordinate-agents"), nats.Timeout(dialTimeout), nats.PingInterval(pingInterval), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond), nats.ReconnectBufSize(-1),
	}
	if cluster.Credentials != "" {
		login, err := loginFrom(string(cluster.Credentials))
		if err != nil {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "cannot use the credentials in %s: %v", cluster.Credentials, err).
				WithHint("name a .creds file, an NKey seed, or a file with one line USER:PASSWORD")
		}
		options = append(options, login)
	}
	if cluster.TLSCA != "" {
		options = append(options, nats.RootCAs(string(cluster.TLSCA)))
	}
	if cluster.TLSCert != "" || cluster.TLSKey != "" {
		options = append(options, nats.ClientCert(string(cluster.TLSCert), string(cluster.TLSKey)))
	}
	conn, err := nats.Connect(cluster.URL, options...)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization):
		return nil, schemas.Errorf(schemas.CodeClusterUnfit, "the cluster at %s refuses the credentials", cluster.URL).WithHint("name the file of a user that it knows")
	case strings.Contains(err.Error(), "tls") || strings.Contains(err.Error(), "certificate") || errors.Is(err, nats.ErrSecureConnWanted):
		return nil, schemas.Errorf(schemas.CodeClusterUnfit, "no secure connection to %s: %v", cluster.URL, err).WithHint("check the certificates that you named, and the servers' own")
	default:
		return nil, unreachable(cluster.URL, err)
	}
}

func loginFrom(path string) (nats.Option, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	user, password, paired := strings.Cut(text, ":")
	switch {
	case strings.Contains(text, "BEGIN NATS USER JWT"):
		return nats.UserCredentials(path), nil
	case paired && !strings.ContainsAny(text, "\n\x00"):
		return nats.UserInfo(user, password), nil
	default:
		return nats.NkeyOptionFromSeed(path)
	}
}

func unreachable(servers string, cause any) *schemas.Error {
	return schemas.Errorf(schemas.CodeClusterUnreachable, "the journal's cluster at %s does not answer: %s", servers, strings.TrimPrefix(fmt.Sprint(cause), "nats: ")).
		WithHint("run the command again once it does; no recorded event is lost, and agents keep working")
}
