package journal

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	// payloadBytesMin takes a brief with a full spec, goal and feedback, and any everyday graph.
	payloadBytesMin = 8 << 20
	headerBytesMax  = 1 << 10
	// settingsSubject asks every server how its JetStream is set up. Only the system account, or one that it exports this to, may.
	settingsSubject = "$SYS.REQ.SERVER.PING.JSZ"
	settingsWait    = 500 * time.Millisecond
)

func (c *cluster) unfit(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeClusterUnfit, "the cluster at "+strings.ReplaceAll(c.URL, "%", "%%")+" "+format, args...)
}

// checkServers refuses servers on which an acknowledgement would promise less than it
// does on the embedded one. doubt is set where that cannot be found out.
func (c *cluster) checkServers(ctx context.Context, allowUnsynced bool) (doubt, err error) {
	if limit := c.conn.MaxPayload(); limit < payloadBytesMin {
		return nil, c.unfit("takes messages of only %d bytes", limit).WithHint("set max_payload to at least 8MB on its servers; 64MB takes all that the embedded journal does")
	}
	if _, err := c.js.AccountInfo(ctx); err != nil && !passing(err) {
		return nil, c.explain(err)
	}
	if allowUnsynced {
		return nil, nil
	}
	const remedy = `set sync_interval: always in the jetstream block of every server, or accept that with "coordinate-agents config set journal.allowUnsynced true"`
	unsynced, answered := c.unsyncedServers()
	switch {
	case unsynced != nil:
		return nil, c.unfit("acknowledges writes before they are on disk (%s), so a power cut could lose them", strings.Join(unsynced, ", ")).WithHint(remedy)
	case answered == 0:
		return c.unfit("does not tell this user whether it syncs each write").WithHint("export %s to its account, or %s", settingsSubject, remedy), nil
	default:
		return nil, nil
	}
}

func (c *cluster) unsyncedServers() (names []string, answered int) {
	answers, err := c.conn.SubscribeSync(c.conn.NewInbox())
	if err != nil || c.conn.PublishRequest(settingsSubject, answers.Subject, nil) != nil {
		return nil, 0
	}
	defer func() { _ = answers.Unsubscribe() }()
	for expected := 1; answered < expected; answered++ {
		var said struct {
			Server struct {
				Name string `json:"name"`
			} `json:"server"`
			Data struct {
				Disabled bool `json:"disabled"`
				Config   struct {
					SyncAlways bool `json:"sync_always"`
				} `json:"config"`
				Meta struct {
					Size int `json:"cluster_size"`
				} `json:"meta_cluster"`
			} `json:"data"`
		}
		answer, err := answers.NextMsg(settingsWait)
		if err != nil || schemas.Unmarshal(answer.Data, &said) != nil {
			break
		}
		if expected = max(expected, said.Data.Meta.Size); !said.Data.Disabled && !said.Data.Config.SyncAlways {
			names = append(names, said.Server.Name)
		}
	}
	return names, answered
}

// checkStream refuses a stream that somebody has set up to forget.
func (c *cluster) checkStream(config jetstream.StreamConfig) error {
	fault := ""
	switch {
	case config.Replicas < Replicas || config.Storage != jetstream.FileStorage:
		fault = "is not kept in files on three servers"
	case config.MaxAge > 0 || config.MaxMsgs > 0 || config.MaxBytes > 0 || config.MaxMsgsPerSubject > 0 || config.Retention != jetstream.LimitsPolicy:
		fault = "drops old messages"
	case config.AllowDirect:
		fault = "lets followers answer reads"
	default:
		return nil
	}
	return c.unfit("has a stream %s that %s", config.Name, fault).WithHint("put its settings back, or choose another journal.name")
}
