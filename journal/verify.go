package journal

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
)

// Verify checks the whole stream and the whole safety copy against the chain.
// After damage to the stream, Append is refused.
func (j *Journal) Verify(ctx context.Context) (Head, error) {
	head := j.Head()
	if err := j.scanMessages(ctx, Head{}, head.Message, func([]byte, []line) error { return nil }); err != nil {
		return head, err
	}
	return head, j.VerifyCopy()
}

// VerifyCopy checks the safety copy alone. Damage to it stops no append, since
// the stream still holds everything, but it stays among the Faults.
func (j *Journal) VerifyCopy() error {
	if j.copy == nil {
		return nil
	}
	j.mu.Lock()
	head, length := j.head, j.copyBytes
	j.mu.Unlock()
	file, err := os.Open(j.copy.path)
	if err == nil {
		defer file.Close()
		var end Head
		end, err = verifyLines(newLineScanner(io.LimitReader(file, length)), copyPlace, nil)
		if err == nil && end != head {
			err = (&chain{head: end}).broken(copyPlace)
		}
	} else {
		err = damaged("%s is unreadable: %v", copyPlace, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.copyDamage = err
	return err
}

func (j *Journal) markDamaged(err error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.damage == nil {
		j.damage = err
	}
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
