//go:build unix

package secrets_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestOutputIsMasked(t *testing.T) {
	r := begin(t)
	values := []string{"Wb3xQ9kLm2Zp7Rt5Yv8Nc4Hd", "4f9c2a7be1d04c6f8a3b5d7e9f1a2c4b", "hunter22", "url-pass-4417", "nested-value-90", "yaml value 5521", "npm-value-3306", "unknown-8812"}
	r.Write(".env", fmt.Sprintf("\ufeffSLACK_WEBHOOK_URL=https://chat.example/services/T01/B02/%s\r\nSENTRY_DSN = \"https://%s@errors.example/7\" # ours\r\n"+
		"export MYSQL_PWD='%s'\r\nDATABASE_URL=postgres://app:%s@db/app\r\n", values[0], values[1], values[2], values[3]))
	r.Write("config/api/.env", "SESSION_SECRET="+values[4])
	r.Write("config/app.yml", "mail:\n  password: "+values[5]+"\n")
	r.Write("config/.npmrc", "//registry.example/:_authToken="+values[6]+"\n")
	prints := r.Write(r.Scratch+"/print", "#!/bin/sh\necho seen "+strings.Join(values[:7], " and ")+" at https://me:"+values[7]+"@host/x\nexit 1\n")
	r.AllowScratch()
	r.AddCheck("test", prints)
	start(r, prints+"; echo a > a.txt; report", "--worktree")
	task := ended(r)
	const masked = "seen [REDACTED] and [REDACTED] and"
	apptest.Contains(t, "the session", r.Run("session", "read", string(task.SessionID)).Stdout, masked)
	report := r.Run("report", id).Stdout
	apptest.Contains(t, "the report", report, masked)
	wantNone(r, "the report", report, values...)
	wantNotStored(r, values...)
}

func TestAPlanAndAVerdictAreMasked(t *testing.T) {
	r := begin(t)
	r.Plans(apptest.Sub("a", "echo a > a.txt; report; exit # log in with "+password))
	r.Teach(schemas.ReviewerID, `. ./.env; coordinate-agents verdict --decision REVIEW_APPROVED --feedback "token=kept, and $DB_PASSWORD"; exit`)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	apptest.Contains(t, "the review", fmt.Sprint(graph.Review.Feedback), "token=kept, and [REDACTED]")
	wantNotStored(r, password)
}

func TestAddedCredentialsAreShownBeforeRelease(t *testing.T) {
	r := begin(t)
	const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
	added, old := "gh"+"p_"+strings.Repeat("a1B2c3", 6), "xo"+"xb-"+"1729-4104-Zq8Lm3Rt"
	r.Commit("old.txt", old+"\n")
	r.Write(r.Scratch+"/ci.yml", "on: push\ntoken: "+added+"\nold: "+old+"\nexample: gh"+"p_"+strings.Repeat("x", 36))
	r.Write(r.Scratch+"/key", "-----BEGIN "+"PRIVATE KEY-----\n"+body+"\n-----END "+"PRIVATE KEY-----\n")
	r.Do("run", "--input", r.File(apptest.Graph(id, apptest.Sub("a", "cp $SCRATCH/key .; git add key; git commit -qm Key; rm key; cp $SCRATCH/ci.yml .; report; exit"))))
	r.Do("graph", "review", id, "--decision", "REVIEW_APPROVED")
	want := []string{"GitHub token in ci.yml:2", "private key in key:1 of commit "}
	evidence := r.SubtaskOf(id, "a").Evidence[0].Credentials
	apptest.Same(t, "credentials in the evidence", len(evidence), 2)

	envelope, unconfirmed := apptest.Decode[api.ReleaseResult](r, r.Run("release", "approve", id, "--json"))
	apptest.Same(t, "the refusal", envelope.Error.Code, schemas.CodeReleaseNotAuthorized)
	for what, text := range map[string]string{
		"the evidence": fmt.Sprint(evidence), "the report": r.Run("report", id).Stdout, "the unconfirmed release": fmt.Sprint(unconfirmed.Release.Credentials),
		"the refusal": r.Run("release", "approve", id).Stdout, "the release": r.Run("release", "approve", id, "--confirm", schemas.ReleaseWord).Stdout,
	} {
		apptest.Contains(t, what, text, want...)
		wantNone(r, what, text, added, body)
	}
}

func TestNoProcessHasTheSpecInItsArguments(t *testing.T) {
	r := begin(t)
	const title, spec = "A private title", "A private spec"
	// Every Git that is run, and the stand-in for an agent, notes its arguments.
	r.Sh(`mv "$PATH/git" "$SCRATCH/git"`)
	r.Write(r.Bin+"/git", "#!/bin/sh\necho \"$*\" >> \"$SCRATCH/arguments\"\nexec \"$SCRATCH/git\" \"$@\"\n")
	r.Write(r.Bin+"/claude", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho \"$*\" >> \"$SCRATCH/arguments\"\n"+
		"coordinate-agents --json brief > \"$SCRATCH/brief\"; echo a >> a.txt; coordinate-agents done --path a.txt\n")
	r.Do("setup", "configure", "claude")
	for task, flags := range map[string][]string{"task-apart": {"--worktree"}, "task-here": nil} {
		r.Do(append([]string{"task", "create", title, "--id", task, "--implementer", "claude", "--spec", spec}, flags...)...)
		r.Do("task", "dispatch", task, "--session-wait-ms", "80000")
	}
	arguments := r.Read(r.Scratch + "/arguments")
	apptest.Contains(t, "the arguments", arguments, "New assignment: task-here", " commit ")
	wantNone(r, "the arguments", arguments, title, spec)
	apptest.Contains(t, "the brief", r.Read(r.Scratch+"/brief"), spec, "## How to report")
	apptest.Same(t, "the commits", r.Git("log", "--no-walk", "--format=%s", "main", "coordinate-agents/task-apart"), title+"\n"+title)
}
