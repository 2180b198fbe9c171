// Package clustertest runs three real nats-server processes on loopback, with the
// configuration that the manual offers, for tests and benchmarks.
package clustertest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// The users of the configuration.
const (
	Coordinator = "coordinator"
	Dispatcher  = "dispatcher"
	Worker      = "worker"
	Reader      = "reader"
)

const patience = 2 * time.Minute

// tools finds the server, which is built from the module that the program embeds, and the configuration.
var tools = sync.OnceValues(func() (found struct{ server, config string }, err error) {
	server, serverErr := exec.Command("go", "tool", "-n", "github.com/nats-io/nats-server/v2").Output()
	root, rootErr := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err := cmp.Or(serverErr, rootErr); err != nil {
		return found, fmt.Errorf("build nats-server: %w", err)
	}
	config, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "docs", "nats", "server.conf"))
	found.server, found.config = strings.TrimSpace(string(server)), string(config)
	return found, err
})

// Cluster is three servers, numbered from 0.
type Cluster struct {
	dir     string
	program string
	env     []string
	// Addresses are where clients connect, as HOST:PORT.
	Addresses, routes []string
	servers           [journal.Replicas]*exec.Cmd
}

// Start returns once the servers have a leader. They keep their files in dir. edits are
// pairs of a text in the configuration and what to put in its place. Stop must follow.
func Start(dir string, edits ...string) (*Cluster, error) {
	found, err := tools()
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, program: found.server}
	ports, err := freeAddresses(2 * len(c.servers))
	if err != nil {
		return nil, err
	}
	c.Addresses, c.routes = ports[:len(c.servers)], ports[len(c.servers):]
	c.env = []string{
		"NATS_CERT=" + quote(c.path("cert.pem")), "NATS_KEY=" + quote(c.path("key.pem")), "NATS_CA=" + quote(c.path("cert.pem")),
		`NATS_ROUTES=["nats://` + strings.Join(c.routes, `", "nats://`) + `"]`,
	}
	err = errors.Join(WriteCertificate(c.path("cert.pem"), c.path("key.pem")), os.WriteFile(c.path("server.conf"), []byte(strings.NewReplacer(edits...).Replace(found.config)), 0o600))
	for _, user := range []string{Coordinator, Dispatcher, Worker, Reader} {
		password := rand.Text()
		c.env = append(c.env, strings.ToUpper(user)+"_PASSWORD="+quote(password))
		err = errors.Join(err, os.WriteFile(c.path(user+".login"), []byte(user+":"+password+"\n"), 0o600))
	}
	for i := range c.servers {
		err = errors.Join(err, c.Revive(i))
	}
	if err == nil {
		err = c.AwaitReady()
	}
	if err != nil {
		c.Stop()
		return nil, fmt.Errorf("%w\n%s", err, c.Log(0))
	}
	return c, nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func quote(text string) string { return "'" + text + "'" }

// freeAddresses lie below the ports that the system gives out, so that no client's socket takes one while its server is down.
func freeAddresses(count int) (addresses []string, err error) {
	for tries := 0; len(addresses) < count && tries < 1000; tries++ {
		address := fmt.Sprint("127.0.0.1:", 10000+mathrand.N(20000))
		var listener net.Listener
		listener, err = net.Listen("tcp", address)
		if err == nil {
			defer listener.Close()
			addresses = append(addresses, address)
		}
	}
	return addresses, err
}

// Revive starts a server that is not running, on the files that it had.
func (c *Cluster) Revive(i int) error {
	name := fmt.Sprint("n", i)
	server := exec.Command(c.program, "--config", c.path("server.conf"), "--log", c.path(name+".log"))
	server.Env = append(slices.Clone(c.env),
		"NATS_NAME="+name, "NATS_LISTEN="+quote(c.Addresses[i]), "NATS_CLUSTER_LISTEN="+quote(c.routes[i]), "NATS_STORE="+quote(c.path(name)))
	server.Stderr = os.Stderr
	if server.Start() != nil {
		return fmt.Errorf("cannot start %s", c.program)
	}
	c.servers[i] = server
	return nil
}

// Kill ends a server with no warning.
func (c *Cluster) Kill(i int) {
	if server := c.servers[i]; server != nil {
		_, _ = server.Process.Kill(), server.Wait()
		c.servers[i] = nil
	}
}

// Stop kills every server.
func (c *Cluster) Stop() {
	for i := range c.servers {
		c.Kill(i)
	}
}

// Log is what a server has said.
func (c *Cluster) Log(i int) string {
	text, _ := os.ReadFile(c.path(fmt.Sprintf("n%d.log", i)))
	return string(text)
}

// As says how a user reaches the journal of that name.
func (c *Cluster) As(user, name string) schemas.Cluster {
	return schemas.Cluster{
		URL: "tls://" + strings.Join(c.Addresses, ",tls://"), Name: name,
		Credentials: schemas.Path(c.path(user + ".login")), TLSCA: schemas.Path(c.path("cert.pem")),
	}
}

// Settings are those of a coordinator whose journal has that name.
func (c *Cluster) Settings(name string) schemas.ClusterSettings {
	return schemas.ClusterSettings{Cluster: c.As(Coordinator, name), WorkerCredentials: c.As(Dispatcher, name).Credentials, InUse: true}
}

// eventually repeats a request, as the coordinator, until it succeeds.
func (c *Cluster) eventually(try func(context.Context, jetstream.JetStream) error) (err error) {
	once := func() error {
		conn, err := journal.Connect(c.As(Coordinator, ""))
		if err != nil {
			return err
		}
		defer conn.Close()
		js, err := jetstream.New(conn)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return try(ctx, js)
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		err = once()
		if err == nil {
			break
		}
	}
	return err
}

// AwaitReady returns once a stream can be placed on all three servers.
func (c *Cluster) AwaitReady() error {
	return c.eventually(func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "READY", Replicas: journal.Replicas})
		return err
	})
}

// AwaitCurrent returns once all three servers have all of a journal and its lease, so that any one may be lost.
func (c *Cluster) AwaitCurrent(name string) error {
	return c.eventually(func(ctx context.Context, js jetstream.JetStream) error {
		for _, prefix := range []string{"JOURNAL_", "LEASE_"} {
			stream, err := js.Stream(ctx, prefix+name)
			if err != nil {
				return err
			}
			group := stream.CachedInfo().Cluster
			if group.Leader == "" || slices.ContainsFunc(group.Replicas, func(peer *jetstream.PeerInfo) bool { return !peer.Current || peer.Offline }) {
				return fmt.Errorf("a replica of %s%s is behind", prefix, name)
			}
		}
		return nil
	})
}

// Leader waits for the server that leads a journal's stream, and gives its number.
func (c *Cluster) Leader(name string) (leader int, err error) {
	err = c.eventually(func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, "JOURNAL_"+name)
		if err == nil {
			_, err = fmt.Sscanf(stream.CachedInfo().Cluster.Leader, "n%d", &leader)
		}
		return err
	})
	return leader, err
}
