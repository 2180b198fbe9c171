package journal

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"coordinate-agents/schemas"
)

// freeBytesMin is the free space below which appends are refused. Refusing
// early keeps JetStream running; once one of its writes fails, it stays down.
const freeBytesMin = 1 << 20

// checkSpace refuses a message that would not fit both the store and the copy.
func (d Dir) checkSpace(floor uint64, messageBytes int) error {
	free, known := FreeBytes(string(d))
	if !known || free >= floor+2*uint64(messageBytes) {
		return nil
	}
	return schemas.Errorf(schemas.CodeEventWriteFailed, "the disk that holds %s is full, so nothing can be recorded", d).
		WithHint("free some space, as with \"coordinate-agents gc\", then run the command again; no recorded event is lost, and agents keep running")
}

// WriteFailed describes a failed write of one of d's files, blaming a full disk where there is one.
func (d Dir) WriteFailed(cause error) error {
	if err := d.checkSpace(freeBytesMin, 0); err != nil {
		return err
	}
	return schemas.Errorf(schemas.CodeEventWriteFailed, "cannot write the journal in %s: %v", d, cause).
		WithHint("check the disk and the folder's permissions, then run the command again")
}

// The reserve is room that is kept on the disk so that a full one can still be cleaned up:
// for a daemon to start, and for a removal to be recorded. Its many files keep inodes too.
const (
	reservePieces     = 32
	reservePieceBytes = 64 << 10
	// roomyBytes is the free space from which the reserve grows, and is not needed.
	roomyBytes = 3 * freeBytesMin
)

// Reserve is the folder of the reserve.
func (d Dir) Reserve() string { return filepath.Join(string(d), "reserve") }

// BorrowRoom gives up the reserve if the disk is nearly full. giveBack fills it as far as it was, and further if there is room.
func (d Dir) BorrowRoom() (giveBack func()) {
	had, _ := os.ReadDir(d.Reserve())
	if len(had) > 0 && (!d.isRoomy() || !d.hasFreeInode()) {
		_ = os.RemoveAll(d.Reserve()) // A piece that cannot be removed only leaves less room.
	}
	return sync.OnceFunc(func() { d.fillReserve(len(had)) })
}

func (d Dir) hasFreeInode() bool {
	probe := filepath.Join(d.Reserve(), "probe")
	defer os.Remove(probe)
	return os.WriteFile(probe, nil, 0o600) == nil
}

func (d Dir) isRoomy() bool {
	free, known := FreeBytes(string(d))
	return !known || free >= roomyBytes
}

func (d Dir) fillReserve(atLeast int) {
	_ = os.Mkdir(d.Reserve(), 0o700)
	has, _ := os.ReadDir(d.Reserve())
	for i := len(has); i < reservePieces && (i < atLeast || d.isRoomy()); i++ {
		// Zeros would take no room where the file system compresses.
		piece := make([]byte, reservePieceBytes)
		_, _ = rand.Read(piece)
		path := filepath.Join(d.Reserve(), strconv.Itoa(i))
		if os.WriteFile(path, piece, 0o600) != nil {
			_ = os.Remove(path)
			return
		}
	}
}

// freeing counts the commands that are making room on the disk.
type freeing struct {
	sync.Mutex
	count    int
	giveBack func()
}

// MakeRoom lets a command that frees space be recorded on a full disk, until it calls done.
func (j *Journal) MakeRoom() (done func()) {
	if j.copy == nil {
		return func() {}
	}
	j.freeing.Lock()
	defer j.freeing.Unlock()
	j.freeing.count++
	if j.freeing.count == 1 {
		j.freeing.giveBack = j.dir().BorrowRoom()
	}
	return func() {
		j.freeing.Lock()
		defer j.freeing.Unlock()
		j.freeing.count--
		if j.freeing.count == 0 {
			j.freeing.giveBack()
		}
	}
}

// floorBytes is the free space below which appends are refused for now.
func (j *Journal) floorBytes() uint64 {
	j.freeing.Lock()
	defer j.freeing.Unlock()
	if j.freeing.count > 0 {
		return freeBytesMin / 16
	}
	return freeBytesMin
}
