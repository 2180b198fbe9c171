package journal

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// A move goes by way of the safety copy, and changes the settings last, once the
// journal has been read back whole from its new place. One that is cut short can be repeated.

// MoveToCluster puts the journal on the cluster that the settings name. What that
// holds of it already stays; another history under the same name is refused.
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
		err = cmp.Or(os.RemoveAll(l.dir.Store()), j.catchUp(ctx))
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
		return Head{}, writeFailed(string(l.dir), err)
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

// ScanCopy calls visit with each event of the safety copy, as far as that is whole. It needs no lock and no server.
func (d Dir) ScanCopy(visit func(schemas.Event) error) error {
	file, err := os.Open(d.Copy())
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = verifyLines(newLineScanner(file), copyPlace, func(_ []byte, l line) error {
		event, err := l.decode()
		if err != nil {
			return err
		}
		return visit(event)
	})
	return err
}

func (l *Lock) verifyEmbedded(ctx context.Context, logger *log.Logger) (Head, error) {
	s, err := l.startEmbedded(logger)
	if err != nil {
		return Head{}, err
	}
	defer s.Stop()
	j, err := s.Open(ctx)
	if err != nil {
		return Head{}, err
	}
	head, err := j.Verify(ctx)
	return head, errors.Join(err, j.Close())
}

// repairCopy is Repair for a journal on a cluster, which mends its own replicas.
func (l *Lock) repairCopy(ctx context.Context, settings schemas.ClusterSettings) (result Repaired, err error) {
	verify := func() error {
		j, err := l.dir.OpenCluster(ctx, settings)
		if err == nil {
			result.Head, err = j.Verify(ctx)
			err = errors.Join(err, j.Close())
		}
		return err
	}
	if err := verify(); !schemas.HasCode(err, schemas.CodeJournalDamaged) {
		return result, err
	}
	var head Head
	reader, err := Follow(ctx, settings.Cluster)
	if err == nil {
		head, err = reader.Verify(ctx)
		_ = reader.Close()
	}
	if schemas.HasCode(err, schemas.CodeClusterUnreachable) {
		return result, err
	}
	safe := openSource(l.dir.Copy())
	safe.close()
	if err != nil || head.Sequence < safe.highest {
		return result, damaged("the cluster does not hold the journal %s whole", settings.Name).
			WithHint("go on from the safety copy with \"coordinate-agents journal move local --from-copy\", and move it to a new journal.name")
	}
	result.SetAside = filepath.Join(l.dir.SetAside(), time.Now().UTC().Format(asideLayout))
	if err := errors.Join(os.MkdirAll(result.SetAside, 0o700), platform.Rename(l.dir.Copy(), filepath.Join(result.SetAside, filepath.Base(l.dir.Copy())))); err != nil {
		return result, writeFailed(string(l.dir), err)
	}
	err = verify()
	return result, err
}
