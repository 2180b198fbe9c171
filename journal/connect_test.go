package journal_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

func file(t *testing.T, content string) schemas.Path {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return schemas.Path(path)
}

// single starts one server on loopback, and gives its address.
func single(t *testing.T, options *server.Options) string {
	t.Helper()
	options.Host, options.Port, options.NoSigs, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir()
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s.ClientURL()
}

// asSaved gives a text as editors and shells save it.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+crlf)))
	return map[string]string{"plain": text, "bare": strings.TrimSpace(text), "spaced": "\n" + text + "\n\n", "notepad": "\uFEFF" + crlf, "powershell": string(wide)}
}

func keyOf(t *testing.T, create func() (nkeys.KeyPair, error)) (key nkeys.KeyPair, public string) {
	t.Helper()
	key, err := create()
	must(t, err)
	public, err = key.PublicKey()
	must(t, err)
	return key, public
}

func TestEachKindOfLoginIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	_, operator := keyOf(t, nkeys.CreateOperator)
	operatorKey, signer := keyOf(t, nkeys.CreateOperator)
	accountKey, account := keyOf(t, nkeys.CreateAccount)
	userKey, user := keyOf(t, nkeys.CreateUser)
	trusted, accounts := jwt.NewOperatorClaims(operator), new(server.MemAccResolver)
	trusted.SigningKeys.Add(signer)
	accountToken, err := jwt.NewAccountClaims(account).Encode(operatorKey)
	must(t, err)
	must(t, accounts.Store(account, accountToken))
	userToken, err := jwt.NewUserClaims(user).Encode(accountKey)
	must(t, err)
	seed, err := userKey.Seed()
	must(t, err)
	creds, err := jwt.FormatUserConfig(userToken, seed)
	must(t, err)

	byKey := single(t, &server.Options{Nkeys: []*server.NkeyUser{{Nkey: user}}})
	for login, url := range map[string]string{
		"me:pass:wörd #1\n": single(t, &server.Options{Username: "me", Password: "pass:wörd #1"}),
		string(seed) + "\n": byKey,
		string(creds):       single(t, &server.Options{TrustedOperators: []*jwt.OperatorClaims{trusted}, AccountResolver: accounts}),
	} {
		for form, content := range asSaved(login) {
			conn, err := journal.Connect(schemas.Cluster{URL: url, Credentials: file(t, content)})
			if err != nil {
				t.Errorf("%.12q as %s: %v", login, form, err)
				continue
			}
			conn.Close()
		}
	}
}

func TestSettingsAreReadHoweverTheyWereSaved(t *testing.T) {
	t.Parallel()
	want := schemas.ClusterSettings{Cluster: schemas.Cluster{Name: "shop", Credentials: "/zoë/login"}, InUse: true}
	dir := dirFor(t, want)
	saved, err := os.ReadFile(dir.SettingsPath())
	must(t, err)
	for form, content := range asSaved(string(saved)) {
		must(t, os.WriteFile(dir.SettingsPath(), []byte(content), 0o600))
		if got, err := dir.Settings(); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
	for _, content := range []string{"", "{", `{"in_use": true}`, `{"inUse": "yes"}`} {
		must(t, os.WriteFile(dir.SettingsPath(), []byte(content), 0o600))
		_, err := dir.Settings()
		refused(t, err, schemas.CodeInvalidAgentConfig, dir.SettingsPath())
	}
}

func TestWrongSettingsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	c := shared(t)
	type settings = *schemas.ClusterSettings
	lone := func(options *server.Options) func(settings) {
		url := single(t, options)
		return func(s settings) { s.Cluster = schemas.Cluster{URL: url, Name: s.Name} }
	}
	const roomy, secret = 8 << 20, "hunter2"
	stranger := filepath.Join(t.TempDir(), "stranger.pem")
	must(t, clustertest.WriteCertificate(stranger, stranger+".key"))
	gone := newRelay(t, c.Addresses[0])
	gone.down.Store(true)
	for name, wrong := range map[string]struct {
		change func(settings)
		code   schemas.Code
		says   string
	}{
		"no scheme":         {func(s settings) { s.URL = c.Addresses[0] }, schemas.CodeInvalidArgument, "tls://HOST:PORT"},
		"password in URL":   {func(s settings) { s.URL = "tls://me:" + secret + "@" + c.Addresses[0] }, schemas.CodeInvalidArgument, "no user or password"},
		"wildcard name":     {func(s settings) { s.Name = "*" }, schemas.CodeInvalidArgument, "journal.name"},
		"missing login":     {func(s settings) { s.Credentials += ".gone" }, schemas.CodeInvalidArgument, ".gone"},
		"only a password":   {func(s settings) { s.Credentials = file(t, secret) }, schemas.CodeInvalidArgument, "USER:PASSWORD"},
		"wrong password":    {func(s settings) { s.Credentials = file(t, "coordinator:"+secret) }, schemas.CodeClusterUnfit, "refuses the credentials"},
		"no login":          {func(s settings) { s.Credentials = "" }, schemas.CodeClusterUnfit, "refuses the credentials"},
		"a reader's login":  {func(s settings) { s.Cluster = c.As(clustertest.Reader, s.Name) }, schemas.CodeClusterUnfit, "may not"},
		"a worker's login":  {func(s settings) { s.Cluster = c.As(clustertest.Worker, s.Name) }, schemas.CodeClusterUnfit, "may not"},
		"missing CA":        {func(s settings) { s.TLSCA += ".gone" }, schemas.CodeInvalidArgument, ".gone"},
		"no PEM":            {func(s settings) { s.TLSCA = file(t, "text") }, schemas.CodeInvalidArgument, "PEM"},
		"wrong CA":          {func(s settings) { s.TLSCA = schemas.Path(stranger) }, schemas.CodeClusterUnfit, "no secure connection"},
		"certificate alone": {func(s settings) { s.TLSCert = schemas.Path(stranger) }, schemas.CodeInvalidArgument, "needs its key"},
		"nobody there":      {func(s settings) { s.URL = gone.url }, schemas.CodeClusterUnreachable, gone.url},
		"no JetStream":      {lone(&server.Options{MaxPayload: roomy}), schemas.CodeClusterUnfit, "needs JetStream"},
		"one server":        {lone(&server.Options{MaxPayload: roomy, JetStream: true, SyncAlways: true}), schemas.CodeClusterUnfit, "3 clustered servers"},
		"small max_payload": {lone(&server.Options{JetStream: true}), schemas.CodeClusterUnfit, "max_payload"},
	} {
		s := fresh(c)
		wrong.change(&s)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := tryOpen(t, dirFor(t, s))
			refused(t, err, wrong.code, wrong.says)
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the secret is in %v", err)
			}
		})
	}
}

func TestServersThatDoNotSyncNeedConsent(t *testing.T) {
	t.Parallel()
	settings := fresh(ownCluster(t, "sync_interval: always", "", "max_payload: 32MB", "max_payload: 8MB"))
	_, err := tryOpen(t, dirFor(t, settings))
	refused(t, err, schemas.CodeClusterUnfit, "sync_interval: always", "journal.allowUnsynced")
	settings.AllowUnsynced = true
	j := open(t, dirFor(t, settings))
	sized := func(bytes int) []schemas.Event {
		large := events(0, 1)
		large[0].Data = schemas.WorkStopped{Reason: strings.Repeat("x", bytes)}
		return large
	}
	refused(t, j.Append(sized(8<<20)), schemas.CodeInputTooLarge, "max_payload")
	must(t, j.Append(sized(8<<20-2<<10)))
	_, err = j.Verify(t.Context())
	must(t, err)
}

func TestAUserThatCannotCheckTheServersIsWarnedAndOutlastsAnElection(t *testing.T) {
	t.Parallel()
	c := ownCluster(t, `"$SYS.REQ.SERVER.PING.JSZ", "$JS.API.INFO"`, `"$JS.API.INFO"`)
	settings := fresh(c)
	j := open(t, dirFor(t, settings))
	refused(t, j.Doubt(), schemas.CodeClusterUnfit, "does not tell")
	leader, err := c.Leader(settings.Name)
	must(t, err)
	c.Kill(leader)
	must(t, appendOne(j))
}
