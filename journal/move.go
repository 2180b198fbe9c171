package journal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"os"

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
	stream, err := j.cluster.findStream(ctx, j.cluster.streamConfig(), true)
	if err == nil {
		err = j.cluster.checkStream(stream.CachedInfo().Config)
	}
	if err != nil {
		return err
	}
	j.stream = stream
	held := stream.CachedInfo().State.LastSeq
	_, err = verifyHistory(io.NewSectionReader(j.copy.file, 0, j.copyBytes), copyPlace, func(message []byte, lines []line) error {
		switch end := endOf(lines); {
		case end.Message > held:
			_, err := stream.publish(ctx, message, end.Message-1)
			return err
		case end.Message == min(held, j.head.Message):
			if same, err := j.holds(ctx, end); !same {
				return cmp.Or(err, errOvertaken)
			}
		}
		return nil
	})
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
	if err := l.dir.rebuildStore(ctx, l.dir.Copy(), logger); err != nil {
		return Head{}, err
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
