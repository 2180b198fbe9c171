package journal

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	// payloadBytesMin takes a brief with a full spec, goal and feedback, and any everyday graph.
	payloadBytesMin = 8 << 20
	headerBytesMax  = 1 << 10
	// settingsSubject asks every server how its JetStream is set up. Only the system account, or one that it exports this to, may.
	settingsSubject = "$SYS.REQ.SERVER.PING.JSZ"
	// othersWait is how long after one server's answer the next may come.
	othersWait = 500 * time.Millisecond
)

func (c *cluster) unfit(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeClusterUnfit, "the cluster at "+strings.ReplaceAll(c.URL, "%", "%%")+" "+format, args...)
}

// checkServers refuses servers on which an acknowledgement would promise less than it
// does on the embedded one. doubt is set where that cannot be found out.
func (c *cluster) checkServers(ctx context.Context, allowUnsynced bool) (doubt, err error) {
	if limit := c.conn.MaxPayload(); limit < payloadBytesMin {
		return nil, c.unfit("takes messages of only %d bytes", limit).WithHint("set max_payload to at least 8MB on its servers; 32MB takes all that the embedded journal does")
	}
	asking, cancel := c.attempt(ctx, attemptTimeout)
	defer cancel()
	if _, err := c.js.AccountInfo(asking); err != nil && asking.Err() == nil && !isTransient(err) {
		return nil, c.explain(err)
	}
	const remedy = `set sync_interval: always in the jetstream block of every server, or accept that with "coordinate-agents config set journal.allowUnsynced true"`
	found := c.census()
	switch err := c.checkMajority(found); {
	case err != nil:
		return nil, err
	case allowUnsynced:
		return nil, nil
	case found.unsynced != nil:
		return nil, c.unfit("acknowledges writes before they are on disk (%s), so a power cut could lose them", strings.Join(found.unsynced, ", ")).WithHint(remedy)
	case found.answered == 0:
		return c.unfit("does not tell this user whether it syncs each write").WithHint("export %s to its account, or %s", settingsSubject, remedy), nil
	default:
		return nil, nil
	}
}

// census is what the servers say of themselves. None answers a user that may not ask.
type census struct {
	answered, size int
	unsynced       []string
}

func (c *cluster) census() (found census) {
	began := time.Now()
	answers, err := c.conn.SubscribeSync(c.conn.NewInbox())
	if err != nil {
		return found
	}
	defer func() { _ = answers.Unsubscribe() }()
	if c.conn.PublishRequest(settingsSubject, answers.Subject, nil) != nil {
		return found
	}
	for found.size = 1; found.answered < found.size; {
		answer, err := answers.NextMsg(othersWait)
		if found.answered == 0 && err != nil {
			refused := errors.Is(err, nats.ErrNoResponders) || c.denial.since(began) != nil
			if !refused && c.conn.IsConnected() && time.Since(began) < greetingTimeout {
				continue
			}
			c.uncountable.Store(refused)
		}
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
		if err != nil || schemas.Unmarshal(answer.Data, &said) != nil {
			break
		}
		if said.Data.Disabled {
			continue
		}
		found.answered++
		found.size = max(found.size, said.Data.Meta.Size)
		if !said.Data.Config.SyncAlways {
			found.unsynced = append(found.unsynced, said.Server.Name)
		}
	}
	return found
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
