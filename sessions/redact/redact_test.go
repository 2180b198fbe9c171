package redact

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var testEnv = []string{
	"SERVICE_TOKEN=Zq7-plain-Value", "db_password=correct horse", "SSH_AUTH_SOCK=/tmp/agent.1234", "KEY_FILE=secrets.yaml",
	"GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json", "SHORT_SECRET=yes", "GIT_CONFIG_KEY_0=user.name", "AUTHOR=Somebody Else",
}

const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpMadeUp"

// In a sample, «» surround what must be masked.
var samples = []string{
	"key «sk-ant-api03-madeUp_madeUp-1234» used", "«ghp_madeUpMadeUpMadeUp1234»", "id «AKIAMADEUPMADEUP1234».",
	"\x1b[1m«sk-madeUp1234madeUp1234»\x1b[0m", `"a\n«xoxb-1234-5678-madeup»"`, "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.bWFkZVVw»",
	`{"password": "«two words»", "user": "me"}`, `{\"api_key\":\"«madeup»\"}`, `secret = '«it is»'`, `"token":"«a\"b»"`,
	"AWS_SECRET_ACCESS_KEY=«/madE+up/1234» next", "password: «swordfish»", "--token=«abc» --verbose", "apiKey: «abc123def» set",
	"\x1b[34m\"password\"\x1b[0m: \x1b[32m\"«hunter2»\"", "Authorization: Basic «bWFkZTp1cDEy»", "curl -H 'X: Bearer «madeUp1234madeUp»'",
	"https://«4f9c2a7be1d04c6f8a3b»@errors.example/7", "amqp://me:«p4@ss»@queue", "https://files.example/a?v=1&sig=«madeUp12» 200",
	"https://hooks.slack" + ".com/«services/T01/B02/madeUp1234madeUp» answered",
	"encoded «WnE3LXBsYWluLVZhbHVl»Cg== and «correct+horse»",
	"postgres://me:«p4ss»@db/x", "it is «Zq7-plain-Value», or «correct horse»!",
	"-----BEGIN PRIVATE KEY-----«\r\n" + keyLine + "\r\n" + keyLine + "\r\nabcd\r\n»-----END PRIVATE KEY-----",
	"-----BEGIN RSA PRIVATE KEY-----«\n" + keyLine + "»\nand then the output was cut short, as it is when one uses head on a file",
	"word\x1b[1m«ghp_madeUpMadeUp»\x1b[0m", "\x1b[2J«ghp_madeUpMadeUp»\x1b[Hnext",

	"commit 3f786850e387550fdab836ed7e6dc881de23001b in session_03fb7adc365847649da57084cb6d4a1f",
	"/home/me/key.json /tmp/agent.1234 secrets.yaml user.name Somebody Else yes",
	"task-sk-something-rather-long and risk-assessment-of-everything, sk-learn-is-a-library-name",
	"The password is wrong. Next token: the parser reads it. Bearer authentication is used.",
	"max_tokens=4096 tokens: 123456 token: identifier", "password := os.Getenv(name); if token == other {",
	"API_KEY=$OTHER_KEY TOKEN=${X} secret: /etc/app/secret", "API_KEY= make", "Password: ", "api key: missing",
	"http://localhost:3000/a@b git@host:repo ssh://git@host/x", "-----BEGIN CERTIFICATE-----\n" + keyLine,
	"A -----BEGIN PRIVATE KEY----- line starts a key, and that is all that this long sentence says of it",
}

func split(sample string) (text, want string) {
	for rest := sample; ; {
		before, after, found := strings.Cut(rest, "«")
		text, want = text+before, want+before
		if !found {
			return text, want
		}
		secret, after, _ := strings.Cut(after, "»")
		text, want, rest = text+secret, want+Mask, after
	}
}

func TestString(t *testing.T) {
	r := New(testEnv)
	for _, sample := range samples {
		text, want := split(sample)
		if got := r.String(text); got != want || r.String(got) != got {
			t.Errorf("got  %q\nwant %q\nthen %q", got, want, r.String(got))
		}
	}
}

func TestAnySplitGivesTheSameText(t *testing.T) {
	r := New(testEnv)
	filler := "\r\n" + strings.Repeat("and so on ", 40) + "\r\n"
	rapid.Check(t, func(t *rapid.T) {
		text, want := split(strings.Join(rapid.SliceOfN(rapid.SampledFrom(samples), 1, 5).Draw(t, "samples"), filler))
		stream := r.Stream()
		var got []byte
		for text != "" {
			n := min(len(text), rapid.IntRange(1, 60).Draw(t, "size"))
			got, text = stream.Append(got, []byte(text[:n])), text[n:]
		}
		got = stream.End(got)
		if string(got) != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

// A pause may let out a token's public prefix, or three bytes of a known value.
func TestAPauseAnywhereGivesNothingAway(t *testing.T) {
	r := New(testEnv)
	for _, sample := range samples {
		text, _ := split(sample)
		for cut := range len(text) {
			stream := r.Stream()
			got := string(stream.End(stream.Append(stream.Pause(stream.Append(nil, []byte(text[:cut]))), []byte(text[cut:]))))
			for _, telling := range []string{"made", "MADE", "madE", "two w", "swordf", "hunt", "p4", "Zq7-", "corr", "MII", "bWF", "abc"} {
				if strings.Contains(sample, "«") && strings.Contains(got, telling) {
					t.Fatalf("a pause after %q gives %q", text[:cut], got)
				}
			}
		}
	}
}

func TestPromptsShowAfterAPause(t *testing.T) {
	r := New(testEnv)
	for _, prompt := range []string{"> ", "Password: ", "ready", "your wishes", "log in with gh", "at http://localhost:3000", "API_KEY=", "-----BEGIN PRIVATE KEY-----\n$ "} {
		stream := r.Stream()
		if got := stream.Pause(stream.Append(nil, []byte(prompt))); string(got) != prompt {
			t.Errorf("%q shows as %q", prompt, got)
		}
	}
}

func TestAnEndlessSecretTakesBoundedMemory(t *testing.T) {
	for _, opening := range []string{"ghp_", "password=", `"secret": "`, "-----BEGIN PRIVATE KEY-----\n"} {
		stream := New(nil).Stream()
		got := stream.Append(nil, []byte(opening))
		for range 100 {
			got = stream.Append(got, []byte(strings.Repeat(keyLine, 100)))
			if len(stream.text) > heldBytesMax {
				t.Fatalf("%q holds %d bytes", opening, len(stream.text))
			}
		}
		got = stream.End(stream.Append(got, []byte("\nthe end.")))
		if strings.Contains(string(got), "Up") || !strings.HasSuffix(string(got), Mask+"\nthe end.") {
			t.Errorf("%q gives %.200q", opening, got)
		}
	}
}

func manyValues() (env []string) {
	for i := range 200 {
		env = append(env, fmt.Sprintf("TOKEN_%d=%dZq7-plain-%[1]d", i, i*7919))
	}
	return env
}

func TestEachOfManyValuesIsMasked(t *testing.T) {
	r := New(manyValues())
	for _, entry := range manyValues() {
		_, value, _ := strings.Cut(entry, "=")
		stream := r.Stream()
		if got := stream.End(stream.Append(stream.Append(nil, []byte("is "+value[:3])), []byte(value[3:]+"."))); string(got) != "is "+Mask+"." {
			t.Errorf("%s gives %q", entry, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, sample := range samples {
		text, _ := split(sample)
		f.Add(text, uint(len(text)/2))
	}
	r := New(testEnv)
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		cut %= uint(len(text) + 1)
		stream := r.Stream()
		got := stream.End(stream.Append(stream.Append(nil, []byte(text[:cut])), []byte(text[cut:])))
		if !strings.Contains(string(got), Mask) && string(got) != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func BenchmarkStream(b *testing.B) {
	piece := []byte(strings.Repeat("ok  \tthe package sessions/redact: 12 tests passed, as expected (0.42s)\r\n", 56))
	stream := New(testEnv).Stream()
	var out []byte
	b.SetBytes(int64(len(piece)))
	for b.Loop() {
		out = stream.Append(out[:0], piece)
	}
}
