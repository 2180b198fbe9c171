package secrets

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const value = "k7Qp-2mZx9"

func found(variables []Variable, text string) bool {
	return Known{}.With(variables).Finder().Find([]byte(text)) != nil
}

func TestASecretIsReadInEverySyntax(t *testing.T) {
	for file, texts := range map[string][]string{
		".env": {
			"DB_PASSWORD=@", "\ufeffDB_PASSWORD=@\r\n", "A=1\rTOKEN=@\r", "  export  API_KEY = '@' # mine", `API_KEY="@";`, "API_KEY=@\t# mine", "API_KEY=@#mine", "API_KEY=`@`",
			"# OLD_PASSWORD=@", "set MYSQL_PWD=@", `$env:API_TOKEN = "@"`, "A=\"open\nSECRET=@\nB=\"x\"", "A=caf\xe9\nSECRET_KEY_BASE=@", "API_KEY: @", "API_KEY_2=@",
			"DATABASE_URL=postgres://app:@@db/app", "URL=redis://:k7Qp%2D2mZx9@cache", "DB=Server=db;Password=@", "SLACK_WEBHOOK_URL=https://chat.example/T1/@",
			"DATABASE_URL=app:@@tcp(db:3306)/app", "RPC_URL=https://node.example/v3/@", "MNEMONIC=@",
		},
		"app.json":      {`{"a":{"clientSecret":"@"}}`, `{/* c */"apiKey":"k7Qp\u002d2mZx9",}`, `[{"name":"DB_PASS","value":"@"}]`},
		"app.yml":       {"db:\n  password: >-\n    @\n", "a: 1\n---\ndb: {password: @}", "env:\n  - API_KEY=@", "a: <%= x %>: y\npassword: @"},
		"app.toml":      {`db = { password = "@" }`},
		".npmrc":        {"//registry.example/:_authToken=@"},
		"credentials":   {"[default]\naws_secret_access_key = @", "https://me:@@git.example"},
		"settings.py":   {"SECRET_KEY = '@'"},
		"settings.xml":  {"<server><password>@</password></server>", `<add key="ApiKey" value="@"/>`},
		"wp-config.php": {"define( 'DB_PASSWORD', '@' );"},
		".netrc":        {"machine a login me password @"},
		".pgpass":       {"db:5432:*:me:@"},
		"db_password":   {"@\n"},
	} {
		for _, text := range texts {
			top := t.TempDir()
			if !strings.Contains(text, "k7Qp") {
				text = strings.Replace(text, "@", value, 1)
			}
			if err := os.WriteFile(filepath.Join(top, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if variables := InFiles(top, []string{file}); !found(variables, "x = "+value) {
				t.Errorf("%s with %q gives %q", file, text, variables)
			}
		}
	}
}

func TestAPasswordThatIsTheDatabasesNameIsNoSecret(t *testing.T) {
	const text = "POSTGRES_DB=myapp_dev\nPOSTGRES_PASSWORD=myapp_dev\nDATABASE_URL=postgres://myapp_dev:myapp_dev@db/myapp_dev\nAPI_KEY=" + value
	if variables := Read(".env", text); found(variables, "psql -d myapp_dev") || !found(variables, value) {
		t.Errorf("got %q", variables)
	}
}

func TestASeedPhraseIsASecret(t *testing.T) {
	const words = "ribbon marble canyon velvet oyster lantern puzzle harbor meadow copper walnut falcon"
	if variables := Read(".env", `SEED_PHRASE="`+words+`"`); !found(variables, words) {
		t.Errorf("got %q", variables)
	}
}

func TestSettingsAndPlaceholdersAreNoSecrets(t *testing.T) {
	for line := range strings.Lines(`PORT=3000
SECRET_ENABLED=true
DB_PASSWORD=changeme
DB_PASSWORD=password123
API_KEY=your-api-key-here
API_KEY=<paste it>
API_KEY=${OTHER_KEY}
API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
JWT_SECRET=dev-secret-change-in-production
CACHE_KEY=user_sessions_v2
TOKEN_TTL=86400000
TOKEN_URL=https://login.example/oauth2/token
AUTH_TOKEN_HEADER=X-Authorization
WEBHOOK_URL=http://localhost:3000/api/webhooks/incoming
DATABASE_URL=postgres://postgres:postgres@localhost:5432/app
SSH_KEY=~/.ssh/id_ed25519
NEXT_PUBLIC_MAP_KEY=Zx81kQ4mP7vB2nL9wR5t
GITHUB_SHA=3f786850e387550fdab836ed7e6dc881de23001b
password = os.environ["PASSWORD"]`) {
		if variables := Read(".env", line); found(variables, line) {
			t.Errorf("%q gives %q", line, variables)
		}
	}
}

// developers is what a developer's environment and .env may hold.
func developers() []Variable {
	env := []string{
		"HOME=/home/me", "PWD=/home/me/src", "SSH_AUTH_SOCK=/tmp/ssh-a1B2c3/agent.77", "GH_TOKEN=gh" + "o_" + strings.Repeat("9zY8", 9), "GPG_KEY=7169605F62C751356D054A26A821E680E5FA" + "6305",
		"GNOME_KEYRING_CONTROL=/run/user/1000/keyring", "PASSWORD_STORE_DIR=/home/me/.pass", "KEYTIMEOUT=1", "TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=4096",
		"GIT_CONFIG_KEY_0=core.hooksPath", "PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring", "STARSHIP_SESSION_KEY=2718281828" + "459045", "PGPASSWORD=postgres",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS=32000", "ANTHROPIC_AUTH_TOKEN=dummy", "OPENAI_API_KEY=not-set", "PREFIX_KEY=control", "npm_config_auth_type=legacy",
	}
	return append(InEnvironment(env), Read(".env", "NODE_ENV=development\nHOST=localhost\nNATS_URL=nats://user:password@127.0.0.1:4222\nNATS_TOKEN=secret\n"+
		"DB_PASSWORD=changeme\nSESSION_KEY=session_id\nIDEMPOTENCY_KEY=request-id\nSORT_KEY=createdAt\nAPI_TOKEN=test-token\nSTRIPE_SECRET=Vb3"+"x9Qk2Lm7Zp\n")...)
}

func TestNoFileOfThisProjectIsALeak(t *testing.T) {
	finder, module := Known{}.With(developers()).Finder(), os.DirFS("../..")
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (name[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if extension := filepath.Ext(name); err != nil || extension != ".go" && extension != ".md" {
			return err
		}
		data, err := fs.ReadFile(module, name)
		if matches := finder.Find(data); matches != nil {
			t.Errorf("%s: %+v", name, matches)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestInstalledPackagesAreNotSearched(t *testing.T) {
	top := t.TempDir()
	if err := os.MkdirAll(top+"/web/node_modules/pad", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"web/.env", "web/node_modules/pad/.env"} {
		if err := os.WriteFile(filepath.Join(top, name), []byte("TOKEN="+value), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := InFiles(top, []string{"web/", "web/node_modules"}); len(got) != 1 || got[0].File != "web/.env" {
		t.Errorf("%q", got)
	}
}
