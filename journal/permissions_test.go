package journal_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

// target is a journal with no writer, so that any change to it or its lease is the test's doing.
type target struct {
	*testing.T
	cluster *clustertest.Cluster
	name    string
	dir     journal.Dir
	head    journal.Head
	owner   jetstream.JetStream
	before  string
}

func newTarget(t *testing.T) *target {
	t.Helper()
	settings := fresh(shared(t))
	g := &target{T: t, cluster: shared(t), name: settings.Name, dir: dirFor(t, settings)}
	g.head = fill(t, g.dir)
	_, g.owner = g.as(clustertest.Coordinator)
	g.before = g.state()
	return g
}

func (g *target) as(user string) (*nats.Conn, jetstream.JetStream) {
	conn, err := journal.Connect(g.cluster.As(user, g.name))
	must(g, err)
	g.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	must(g, err)
	return conn, js
}

func (g *target) streams() []string { return []string{"JOURNAL_" + g.name, "LEASE_" + g.name} }

func (g *target) state() (state string) {
	for _, name := range g.streams() {
		stream, err := g.owner.Stream(g.Context(), name)
		must(g, err)
		info := stream.CachedInfo()
		config, _ := schemas.Marshal(info.Config)
		state += fmt.Sprintln(string(config), info.State.Msgs, info.State.LastSeq, info.State.Consumers)
	}
	return state
}

// changes are the requests that would alter the journal or its lease, as subject and body.
func (g *target) changes() map[string]string {
	changes := map[string]string{}
	for _, stream := range g.streams() {
		for _, api := range []string{"$JS.API.", "JOURNAL.API."} {
			changes[api+"STREAM.DELETE."+stream] = ""
			changes[api+"STREAM.PURGE."+stream] = ""
			changes[api+"STREAM.MSG.DELETE."+stream] = `{"seq":1}`
			changes[api+"STREAM.UPDATE."+stream] = fmt.Sprintf(`{"name":%q,"max_msgs":1,"num_replicas":3,"deny_delete":true,"deny_purge":true}`, stream)
			changes[api+"CONSUMER.CREATE."+stream] = fmt.Sprintf(`{"stream_name":%q,"config":{"deliver_subject":%q}}`, stream, journal.Subject(g.name, "journal"))
		}
	}
	return changes
}

// send makes each request, and waits for its answer or its refusal.
func (g *target) send(conn *nats.Conn, requests map[string]string) {
	var sent sync.WaitGroup
	for subject, body := range requests {
		sent.Go(func() { _, _ = conn.Request(subject, []byte(body), 2*time.Second) })
	}
	sent.Wait()
}

// answerTo has the servers send the answers to whatever may be asked to each of subjects.
func (g *target) answerTo(conn *nats.Conn, own string, subjects []string) {
	for _, reply := range subjects {
		for _, asked := range []string{
			"$JS.API.INFO", "$SYS.REQ.SERVER.PING.JSZ", "JOURNAL.API.STREAM.NAMES", "$JS.API.STREAM.INFO." + own, "JOURNAL.API.STREAM.INFO." + own,
			"$JS.API.STREAM.MSG.GET." + own, "JOURNAL.API.STREAM.MSG.GET." + own, "$JS.API.DIRECT.GET." + own, journal.Subject(g.name, "coordinator"),
		} {
			must(g, conn.PublishRequest(asked, reply, nil))
		}
	}
	must(g, conn.FlushTimeout(time.Minute))
}

func (g *target) requireUntouched() {
	if now := g.state(); now != g.before {
		g.Fatalf("the streams were\n%sand are\n%s", g.before, now)
	}
	requireWhole(g.T, open(g.T, g.dir), g.head)
}

func TestNoOtherRoleCanChangeTheJournal(t *testing.T) {
	t.Parallel()
	g := newTarget(t)
	requests := g.changes()
	requests[journal.Subject(g.name, "journal")], requests[journal.Subject(g.name, "lease")] = "{}", "{}"
	subjects := slices.Collect(maps.Keys(requests))

	// A stream in the workers' account, whose message they may have delivered anywhere.
	_, dispatcher := g.as(clustertest.Dispatcher)
	bait := "OBJ_" + g.name
	_, err := dispatcher.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: bait, Subjects: []string{"$O." + g.name + ".>"}, AllowDirect: true, RePublish: &jetstream.RePublish{Source: "$O." + g.name + ".C.x", Destination: journal.Subject(g.name, "journal")},
	})
	must(t, err)
	_, err = dispatcher.Publish(t.Context(), "$O."+g.name+".C.x", nil)
	must(t, err)
	for _, user := range []string{clustertest.Reader, clustertest.Worker, clustertest.Dispatcher} {
		conn, _ := g.as(user)
		g.answerTo(conn, bait, subjects)
		g.answerTo(conn, g.streams()[0], subjects)
		for i, subject := range subjects {
			body := fmt.Sprintf(`{"stream_name":%q,"config":{"deliver_subject":%q,"mem_storage":true}}`, bait, subject)
			must(t, conn.PublishRequest(fmt.Sprintf("$JS.API.CONSUMER.CREATE.%s.%s%d", bait, user, i), conn.NewInbox(), []byte(body)))
		}
		g.send(conn, requests)
	}
	g.requireUntouched()
}

func TestTheCoordinatorCannotChangeOrDeleteTheStream(t *testing.T) {
	t.Parallel()
	g := newTarget(t)
	conn, js := g.as(clustertest.Coordinator)
	g.answerTo(conn, g.streams()[0], slices.Collect(maps.Keys(g.changes())))
	rollUp := &nats.Msg{Subject: journal.Subject(g.name, "journal"), Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupAll}}}
	if _, err := js.PublishMsg(t.Context(), rollUp); err == nil {
		t.Error("a roll-up was taken")
	}
	if _, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: g.streams()[0], MaxMsgs: 1}); !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		t.Errorf("making it anew gave %v", err)
	}
	// A stream of its own could pass an empty message on to the API.
	for i, stream := range g.streams() {
		name := fmt.Sprint(g.name, "-", i)
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{
			Name: "JOURNAL_" + name, Subjects: []string{journal.Subject(name, "journal")}, AllowDirect: true,
			RePublish: &jetstream.RePublish{Source: journal.Subject(name, "journal"), Destination: "$JS.API.STREAM.DELETE." + stream, HeadersOnly: true},
		})
		must(t, err)
		_, err = js.Publish(t.Context(), journal.Subject(name, "journal"), nil)
		must(t, err)
	}
	g.send(conn, g.changes())
	g.requireUntouched()
}
