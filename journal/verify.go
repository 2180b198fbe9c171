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
	if err != nil {
		return j.copyDamage.note(damaged("%s is unreadable: %v", copyPlace, err))
	}
	defer file.Close()
	end, err := verifyHistory(io.LimitReader(file, length), copyPlace, nil)
	if err == nil && end != head {
		err = (&chain{head: end}).broken(copyPlace)
	}
	return j.copyDamage.note(err)
}

func (l *Lock) verifyEmbedded(ctx context.Context, logger *log.Logger) (Head, error) {
	s, err := l.startEmbedded(logger)
	if err != nil {
		return Head{}, err
	}
	defer s.Stop()
	return verifyOnce(ctx, s.Open)
}

// verifyOnce opens a journal only to verify it.
func verifyOnce(ctx context.Context, open func(context.Context) (*Journal, error)) (Head, error) {
	j, err := open(ctx)
	if err != nil {
		return Head{}, err
	}
	head, err := j.Verify(ctx)
	return head, errors.Join(err, j.Close())
}
