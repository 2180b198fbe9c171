package platform

import (
	"errors"
	"os"
	"time"
)

// Expire ends the reads and writes of a pipe once patience has passed. Where
// pipes have no deadlines, it closes the pipe then.
func Expire(pipe *os.File, patience time.Duration) {
	if errors.Is(pipe.SetDeadline(time.Now().Add(patience)), os.ErrNoDeadline) {
		time.AfterFunc(patience, func() { _ = pipe.Close() })
	}
}
