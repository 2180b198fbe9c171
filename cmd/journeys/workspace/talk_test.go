//go:build unix

package workspace_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestSendAndReadFollowACursor(t *testing.T) {
	r := newRepo(t)
	p, gate := open(r), r.Gate("work")
	settle(r, p.hand)
	sent := apptest.Get[api.WorkspaceSendResult](r, "workspace", "send", p.id, `RUN: gate work; i=0; while [ $i -lt 250 ]; do i=$((i+1)); printf '\033[1mrow %s\033[m\n' $i; done`)
	apptest.Same(t, "the delivery", sent.Delivery.State, schemas.DeliveryDelivered)
	cursor := strconv.FormatInt(sent.NextCursor, 10)
	reading := r.Start("workspace", "read", p.id, cursor, "--wait-ms", "80000", "--json")
	gate.Reached()
	apptest.Same(t, "the turn ended at the gate", apptest.Get[api.WorkspaceReadResult](r, "workspace", "read", p.id, "--wait-ms", "50").Session.TurnEnded, false)
	gate.Open()

	_, first := apptest.Decode[api.WorkspaceReadResult](r, reading.Wait())
	rest := apptest.Get[api.WorkspaceReadResult](r, "workspace", "read", p.id, strconv.FormatInt(first.NextCursor, 10))
	var rows string
	for i := range 250 {
		rows += fmt.Sprintf("row %d\n", i+1)
	}
	if all := first.Output.Output + rest.Output.Output; !first.More || rest.More || !strings.HasSuffix(all, rows) || strings.Contains(all, "You are the implementer") {
		t.Errorf("more is %t and then %t, for:\n%s", first.More, rest.More, all)
	}
	apptest.Contains(t, "the screen", first.Screen, "row 250")
	shown := r.Run("workspace", "read", p.id, cursor)
	apptest.Same(t, "what people read", shown.Stdout, first.Output.Output)
	apptest.WantAll(t, shown.Stderr, "has ended its turn", fmt.Sprintf("More: coordinate-agents workspace read %s %d", p.id, first.NextCursor))

	r.Fails(schemas.CodeInvalidArgument, "workspace", "send", p.id, " \n")
	r.Fails(schemas.CodeInputTooLarge, "workspace", "send", p.id, "--text-file", r.Write(filepath.Join(r.Scratch, "long"), strings.Repeat("x\n", schemas.TextBytesMax)))
	r.Fails(schemas.CodeInvalidArgument, "workspace", "read", p.id, "--cursor=-1")
	r.Fails(schemas.CodeInvalidArgument, "workspace", "read", p.id, "--wait-ms", "600001")
	for range 2 {
		r.Do("workspace", "send", p.id, "--request-id", "once", "stop \x03 $(touch made)")
	}
	apptest.Same(t, "the later lines", strings.Join(heard(r, p.hand)[2:], "|"), "stop ␃ $(touch made)")
}

func TestTheFirstAgentReachesItsOwnPartnerOnly(t *testing.T) {
	r := newRepo(t)
	own, other := open(r), open(r, "--share-checkout")
	runIn(r, own.lead, fmt.Sprintf("cd /; ask send workspace send %s hello; ask read workspace read %[1]s --wait-ms 80000; cd -", own.id))
	apptest.Contains(t, "what it read", r.Read(filepath.Join(r.Scratch, "answer-read")), `"ok":true`, `hello\n`)

	for session, commands := range map[string][]string{
		own.lead: {
			"workspace send " + other.id + " psst", "workspace read " + other.id, "session write " + other.hand + " psst", "session read " + other.lead,
			"session inspect " + other.hand, "session close " + other.hand, "workspace close " + other.id, "workspace close --all",
			"workspace restart " + own.id, "workspace create --planner lead --implementer hand --share-checkout",
		},
		own.hand: {"workspace send " + own.id + " psst", "workspace read " + own.id, "workspace send " + other.id + " psst", "session write " + own.lead + " psst"},
	} {
		var script string
		for i, command := range commands {
			script += fmt.Sprintf("ask %d %s; ", i, command)
		}
		runIn(r, session, script)
		for i, command := range commands {
			apptest.Same(t, command, r.Answer(strconv.Itoa(i)).Code, schemas.CodeRoleForbidden)
		}
	}
	apptest.Same(t, "lines typed to the other pair", len(heard(r, other.lead))+len(heard(r, other.hand)), 2)
	other.is(r, schemas.WorkspaceStatusRunning)
}

func TestTheFirstAgentsToolsReachItsOwnPartnerOnly(t *testing.T) {
	r := newRepo(t)
	own, other := open(r), open(r, "--share-checkout")
	// serve has the first agent run its server for one request, and returns the answer.
	serve := func(method, params string) string {
		r.Write(filepath.Join(r.Scratch, "in"), `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`+"\n"+
			fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":%q,"params":%s}`, method, params)+"\n")
		runIn(r, own.lead, `cd /; rm -f "$SCRATCH/hold"; mkfifo "$SCRATCH/hold"; cat "$SCRATCH/in" "$SCRATCH/hold" | coordinate-agents mcp --agent --pair | { head -n 2 | grep -v serverInfo > "$SCRATCH/out"; : > "$SCRATCH/hold"; }`)
		return r.Read(filepath.Join(r.Scratch, "out"))
	}
	r.Need("mkfifo")
	tools := serve("tools/list", "{}")
	apptest.Contains(t, "the list", tools, `"name":"workspace_send"`, `"name":"workspace_read"`)
	apptest.Same(t, "tools", strings.Count(tools, `"inputSchema"`), 2)
	apptest.Contains(t, "a message", serve("tools/call", `{"name":"workspace_send","arguments":{"text":"RUN: echo $((6*7))"}}`), `"state":"delivered"`)
	apptest.Contains(t, "the answer", serve("tools/call", `{"name":"workspace_read","arguments":{"waitMs":80000}}`), `\n42\n`)
	apptest.Contains(t, "a message to the other pair", serve("tools/call", `{"name":"workspace_send","arguments":{"workspaceId":"`+other.id+`","text":"psst"}}`), "ROLE_FORBIDDEN", own.id)
	apptest.Contains(t, "a call with no text", serve("tools/call", `{"name":"workspace_send","arguments":{}}`), "-32602")
	apptest.Same(t, "lines typed to the other implementer", len(heard(r, other.hand)), 1)
}
