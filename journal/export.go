package journal

import (
	"bufio"
	"context"
	"io"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

const (
	exportFormat  = "coordinate-agents-journal"
	exportVersion = 1
)

// exportHeader is an export's first line. It states where the history ends, so
// that an export cut short between two messages is noticed.
type exportHeader struct {
	Format   string `json:"format"`
	Version  int    `json:"version"`
	Sequence uint64 `json:"sequence"`
	HeadHash string `json:"headHash"`
}

// Export writes a header and then every line of the stream to w.
func (j *Journal) Export(ctx context.Context, w io.Writer) (Head, error) {
	head := j.Head()
	header, err := schemas.Marshal(exportHeader{exportFormat, exportVersion, head.Sequence, head.Hash})
	if err != nil {
		return head, err
	}
	if _, err := w.Write(append(header, '\n')); err != nil {
		return head, err
	}
	return head, j.scanMessages(ctx, Head{}, head.Message, func(message []byte, _ []line) error {
		_, err := w.Write(message)
		return err
	})
}

// IsExport reports whether r begins as an export does.
func IsExport(r io.Reader) bool {
	_, ok := readExportHeader(bufio.NewReader(document.AsUTF8(r)))
	return ok
}

func readExportHeader(r *bufio.Reader) (header exportHeader, ok bool) {
	text, _ := r.ReadSlice('\n')
	err := schemas.Unmarshal(text, &header)
	return header, err == nil && header.Format == exportFormat
}

// VerifyExport checks an export, and calls visit, if it is not nil, with each event.
func VerifyExport(r io.Reader, visit func(schemas.Event) error) (Head, error) {
	return readExport(r, io.Discard, visit)
}

// readExport is VerifyExport that also writes the lines to w.
func readExport(r io.Reader, w io.Writer, visit func(schemas.Event) error) (Head, error) {
	buffered := bufio.NewReader(document.AsUTF8(r))
	header, ok := readExportHeader(buffered)
	if !ok {
		return Head{}, schemas.Errorf(schemas.CodeInvalidArgument, "the file is not a journal export: its first line is no export header").
			WithHint("make one with \"coordinate-agents journal export --output FILE\"")
	}
	if header.Version > exportVersion {
		return Head{}, schemas.Errorf(schemas.CodeUpgradeRequired, "the export has format %d, from a later release", header.Version).
			WithHint("upgrade coordinate-agents")
	}
	const place = "the export"
	head, err := verifyHistory(buffered, place, func(message []byte, lines []line) error {
		if visit != nil {
			if err := visitEvents(lines, visit); err != nil {
				return err
			}
		}
		_, err := w.Write(message)
		return err
	})
	if err == nil && (head.Sequence != header.Sequence || head.Hash != header.HeadHash) {
		mismatch := damaged("%s ends at event %d with hash %q, but its header says event %d with hash %q",
			place, head.Sequence, head.Hash, header.Sequence, header.HeadHash)
		mismatch.Sequence = min(head.Sequence, header.Sequence) + 1
		err = mismatch
	}
	if schemas.HasCode(err, schemas.CodeJournalDamaged) {
		err = schemas.AsError(err).WithHint("use an unchanged export, or make a new one")
	}
	return head, err
}
