package journal

import "coordinate-agents/schemas"

// freeBytesMin is the free space below which appends are refused. Refusing
// early keeps JetStream running; once one of its writes fails, it stays down.
const freeBytesMin = 1 << 20

// checkSpace refuses a message that would not fit both the store and the copy.
func checkSpace(dir string, floor uint64, messageBytes int) error {
	free, known := FreeBytes(dir)
	if !known || free >= floor+2*uint64(messageBytes) {
		return nil
	}
	return schemas.Errorf(schemas.CodeEventWriteFailed, "the disk that holds %s is full, so nothing can be recorded", dir).
		WithHint("free some space, as with \"coordinate-agents gc\", then run the command again; no recorded event is lost, and agents keep running")
}

// WriteFailed describes a failed write of one of d's files.
func (d Dir) WriteFailed(cause error) error { return writeFailed(string(d), cause) }

// writeFailed describes a failed write, blaming a full disk where there is one.
func writeFailed(dir string, cause error) error {
	if err := checkSpace(dir, freeBytesMin, 0); err != nil {
		return err
	}
	return schemas.Errorf(schemas.CodeEventWriteFailed, "cannot write the journal in %s: %v", dir, cause).
		WithHint("check the disk and the folder's permissions, then run the command again")
}
