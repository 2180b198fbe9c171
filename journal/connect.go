package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

const (
	dialTimeout = 2 * time.Second
	// greetingTimeout is for a server that is there, and may be busy.
	greetingTimeout = 5 * time.Second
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
	var text string
	if err == nil {
		text, err = document.Text(data)
	}
	if err == nil {
		// A misspelt "inUse" would start a second history.
		err = schemas.UnmarshalStrict([]byte(text), &settings)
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
	if err := platform.WriteFile(d.SettingsPath(), data, true); err != nil {
		return d.WriteFailed(err)
	}
	return platform.SyncPath(string(d))
}

// CheckURL refuses what is no list of servers, and a password, which would be shown wherever the address is.
func CheckURL(servers string) error {
	if strings.Contains(servers, "@") {
		return schemas.Errorf(schemas.CodeInvalidArgument, "a server's address may hold no user or password").WithHint("put USER:PASSWORD in a file, and name that as the credentials")
	}
	for server := range strings.SplitSeq(servers, ",") {
		address, err := url.Parse(strings.TrimSpace(server))
		if err == nil && address.Port() != "" {
			_, err = strconv.ParseUint(address.Port(), 10, 16)
		}
		if err != nil || address.Hostname() == "" || strings.Trim(address.Path, "/")+address.RawQuery+address.Fragment != "" || (address.Scheme != "nats" && address.Scheme != "tls") {
			shown, _, _ := strings.Cut(server, "?")
			return schemas.Errorf(schemas.CodeInvalidArgument, "%.200q is no plain address of a NATS server", shown).WithHint("write tls://HOST:PORT or nats://HOST:PORT, with commas between several")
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
		nats.Name("coordinate-agents"), nats.Dialer(&net.Dialer{Timeout: dialTimeout}), nats.Timeout(greetingTimeout),
		nats.PingInterval(pingInterval), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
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
	for _, option := range options {
		if err := option(new(nats.Options)); err != nil {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "cannot use a file that was named for the cluster: %s", strings.TrimPrefix(err.Error(), "nats: ")).
				WithHint("certificates and keys are PEM files, and a client certificate needs its key")
		}
	}
	conn, err := nats.Connect(cluster.URL, options...)
	var network net.Error
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) || errors.Is(err, nats.ErrAuthRevoked) || errors.Is(err, nats.ErrNkeysNotSupported):
		return nil, schemas.Errorf(schemas.CodeClusterUnfit, "the cluster at %s refuses the credentials", cluster.URL).
			WithHint("name the file of a user that it knows, with --credentials or \"config set journal.credentials\"")
	case errors.As(err, &network) && network.Timeout():
		return nil, unreachable(cluster.URL, err)
	case strings.Contains(err.Error(), "tls: ") || errors.Is(err, nats.ErrSecureConnWanted):
		return nil, schemas.Errorf(schemas.CodeClusterUnfit, "no secure connection to %s: %v", cluster.URL, err).
			WithHint("name the servers' authority with --tls-ca or \"config set journal.tlsCa\", and check their certificates")
	default:
		return nil, unreachable(cluster.URL, err)
	}
}

func loginFrom(path string) (nats.Option, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	text, err := document.Text(data)
	if err != nil {
		return nil, errors.New("it is no text in UTF-8 or UTF-16")
	}
	text = strings.TrimSpace(text)
	if user, password, paired := strings.Cut(text, ":"); paired && !strings.ContainsAny(text, "\n\x00") {
		return nats.UserInfo(user, password), nil
	}
	key, err := nkeys.ParseDecoratedUserNKey([]byte(text))
	if err != nil {
		return nil, errors.New("it holds neither a user's seed nor one line with a colon")
	}
	if strings.Contains(text, "BEGIN NATS USER JWT") {
		return nats.UserJWT(func() (string, error) { return nkeys.ParseDecoratedJWT([]byte(text)) }, key.Sign), nil
	}
	public, err := key.PublicKey()
	return nats.Nkey(public, key.Sign), err
}

func unreachable(servers string, cause any) *schemas.Error {
	return schemas.Errorf(schemas.CodeClusterUnreachable, "the journal's cluster at %s does not answer: %s", servers, strings.TrimPrefix(fmt.Sprint(cause), "nats: ")).
		WithHint("run the command again once it does; no recorded event is lost, and agents keep working")
}
