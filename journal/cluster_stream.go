package journal

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

func (c *cluster) streamConfig() jetstream.StreamConfig {
	config := streamConfig()
	config.Name, config.Subjects, config.Replicas = streamPrefix+c.Name, []string{Subject(c.Name, subject)}, Replicas
	// A follower may lag, and would deny a message that was acknowledged.
	config.AllowDirect = false
	config.RePublish = &jetstream.RePublish{Source: config.Subjects[0], Destination: Subject(c.Name, "appended"), HeadersOnly: true}
	return config
}

// findStream returns a stream as it stands now, making it if asked to.
func (c *cluster) findStream(ctx context.Context, config jetstream.StreamConfig, create bool) (replicated, error) {
	stream, err := retry(ctx, c, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := c.js.Stream(ctx, config.Name)
		if create && errors.Is(err, jetstream.ErrStreamNotFound) {
			stream, err = c.js.CreateStream(ctx, config)
		}
		// With no leader a follower answers, and its count may be short.
		if err == nil && stream.CachedInfo().Cluster != nil && stream.CachedInfo().Cluster.Leader == "" {
			return nil, errUnsettled
		}
		return stream, err
	})
	return replicated{stream, c}, err
}

// replicated is a stream whose reads outlast a change of leader.
type replicated struct {
	jetstream.Stream
	cluster *cluster
}

func (s replicated) GetMsg(ctx context.Context, number uint64, options ...jetstream.GetMsgOpt) (*jetstream.RawStreamMsg, error) {
	return retry(ctx, s.cluster, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.Stream.GetMsg(ctx, number, options...)
	})
}

// read is readMessages with no consumer: the right to make one would let a reader send messages to any subject.
func (s replicated) read(ctx context.Context, first, last uint64, visit func([]byte) error) error {
	for ; first <= last; first += readsAtOnce {
		messages := make([]*jetstream.RawStreamMsg, min(readsAtOnce, last-first+1))
		faults := make([]error, len(messages))
		var reads sync.WaitGroup
		for i := range messages {
			reads.Go(func() { messages[i], faults[i] = s.GetMsg(ctx, first+uint64(i)) })
		}
		reads.Wait()
		for i, message := range messages {
			if faults[i] == nil {
				faults[i] = visit(message.Data)
			}
			if faults[i] != nil && !errors.Is(faults[i], jetstream.ErrMsgNotFound) {
				return faults[i]
			}
		}
	}
	return nil
}

// errOvertaken is an append whose place another writer has taken.
var errOvertaken = errors.New("another writer has appended")

// publish stores message behind lastMessage, once, however often it has to be sent.
// After an error, sent says whether it may be stored all the same.
func (s replicated) publish(ctx context.Context, message []byte, lastMessage uint64) (sent bool, err error) {
	c := s.cluster
	if limit := int(c.conn.MaxPayload()) - headerBytesMax; len(message) > limit {
		return false, schemas.TooLarge("the record of this command", limit).WithHint("raise max_payload on the cluster's servers")
	}
	_, err = retryStoring(ctx, c, len(message), func(ctx context.Context) (none struct{}, err error) {
		_, err = c.js.Publish(ctx, Subject(c.Name, subject), message, jetstream.WithExpectLastSequence(lastMessage), jetstream.WithRetryAttempts(0))
		sent = sent || !errors.Is(err, nats.ErrReconnectBufExceeded) && !errors.Is(err, jetstream.ErrNoStreamResponse)
		if !wrongSequence(err) {
			return none, err
		}
		// An earlier attempt may have been stored, with only its acknowledgement lost.
		stored, err := s.Stream.GetMsg(ctx, lastMessage+1)
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return none, errUnsettled
		case err == nil && !bytes.Equal(stored.Data, message):
			return none, errOvertaken
		}
		return none, err
	})
	return sent, err
}
