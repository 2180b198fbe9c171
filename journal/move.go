package journal

import (
	"context"
	"errors"
	"log"
	"os"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// A move goes by way of the safety copy, and changes the settings last, once the
// journal has been read back whole from its new place. One that is cut short can be repeated.

// MoveToCluster puts the journal on the cluster that the settings name. Events that
// the cluster already has stay there. Another history under the same name is refused.
func (l *Lock) MoveToCluster(ctx context.Context, logger *log.Logger) (Head, error) {
	settings, err := l.dir.Settings()
	if err == nil && !settings.InUse {
		_, err = l.verifyEmbedded(ctx, logger)
	}
	if err != nil {
		return Head{}, err
	}
	j, err := l.dir.claim(ctx, settings)
	if err != nil {
		return Head{}, err
	}
	defer j.Close()
	err = j.upload(ctx)
	if err == nil {
		_, err = j.Verify(ctx)
	}
	settings.InUse = true
	if err == nil {
		err = l.dir.SaveSettings(settings)
	}
	// Only now may the copy grow: the embedded store would be found to lack what it gained.
	if err == nil {
		err = os.RemoveAll(l.dir.Store())
	}
	if err == nil {
		err = j.catchUp(ctx)
	}
	return j.Head(), j.cluster.explain(err)
}

// upload appends to the stream what only the copy has.
func (j *Journal) upload(ctx context.Context) error {
	if err := j.VerifyCopy(); err != nil {
		return err
	}
	stream, err := j.cluster.findStream(ctx, true)
	if err == nil {
		err = j.cluster.checkStream(stream.CachedInfo().Config)
	}
	if err != nil {
		return err
	}
	j.stream = stream
	held := stream.CachedInfo().State.LastSeq
	file, err := os.Open(j.copy.path)
	if err != nil {
		return err
	}
	defer file.Close()
	var message []byte
	for lines := newLineScanner(file); lines.Scan() && err == nil; {
		l, ok := parseLine(lines.Bytes())
		message = append(message, lines.Bytes()...)
		if !ok || !l.end || l.Message > j.head.Message {
			continue
		}
		if l.Message > held {
			_, err = stream.(replicated).publish(ctx, message, l.Message-1)
		} else if l.Message == min(held, j.head.Message) {
			var theirs Head
			theirs, err = endOf(ctx, stream, l.Message)
			if err == nil && theirs != l.Head {
				err = j.cluster.otherHistory()
			}
		}
		message = message[:0]
	}
	if errors.Is(err, errOvertaken) {
		return j.cluster.otherHistory()
	}
	return err
}

func (c *cluster) otherHistory() error {
	return schemas.Errorf(schemas.CodeJournalNotEmpty, "the cluster has another history under the name %s", c.Name).
		WithHint("choose a free name with \"coordinate-agents config set journal.name NAME\", then run \"journal move cluster\"; two histories are never merged")
}

// MoveToLocal makes the journal an embedded one again. The cluster keeps what it
// has. With fromCopy it is not asked, and the safety copy is taken as it is.
func (l *Lock) MoveToLocal(ctx context.Context, fromCopy bool, logger *log.Logger) (Head, error) {
	settings, err := l.dir.Settings()
	if err != nil {
		return Head{}, err
	}
	if !settings.InUse {
		return l.verifyEmbedded(ctx, logger)
	}
	j := new(Journal)
	if fromCopy {
		j.copy, j.head, j.copyBytes, err = openCopy(l.dir.Copy())
	} else {
		j, err = l.dir.OpenCluster(ctx, settings) // Its lease keeps others from appending meanwhile.
	}
	if schemas.HasCode(err, schemas.CodeClusterUnreachable) {
		err = schemas.AsError(err).WithHint("run the command again once it does; if it is gone for good, add --from-copy")
	}
	if err != nil {
		return Head{}, err
	}
	defer j.Close()
	defer os.RemoveAll(l.dir.scratch())
	if err := errors.Join(j.copy.truncate(j.copyBytes), j.VerifyCopy()); err != nil {
		return Head{}, err
	}
	store, err := l.dir.buildStore(ctx, l.dir.Copy(), logger)
	if err == nil {
		err = errors.Join(os.RemoveAll(l.dir.Store()), platform.Rename(store, l.dir.Store()))
	}
	if err != nil {
		return Head{}, l.dir.WriteFailed(err)
	}
	head, err := l.verifyEmbedded(ctx, logger)
	if err == nil && head != j.Head() {
		err = damaged("the journal ends at event %d here, and at %d where it came from", head.Sequence, j.Head().Sequence)
	}
	settings.InUse = false
	if err == nil {
		err = l.dir.SaveSettings(settings)
	}
	return head, err
}
