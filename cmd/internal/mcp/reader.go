package mcp

import (
	"io"
	"sync/atomic"

	"coordinate-agents/schemas"
)

// requestBytesMax fits a graph with its intent map, and any text with every byte escaped.
const requestBytesMax = 3 * schemas.DocumentBytesMax

// requestReader bounds the lines that the library buffers. It drops the end of a
// longer one, which is then answered as a parse error.
type requestReader struct {
	source    io.Reader
	lineBytes int
	ended     atomic.Bool
}

func newRequestReader(source io.Reader) *requestReader { return &requestReader{source: source} }

func (r *requestReader) Read(p []byte) (kept int, err error) {
	for kept == 0 && err == nil && len(p) > 0 {
		var n int
		n, err = r.source.Read(p)
		for _, c := range p[:n] {
			if c == '\n' {
				r.lineBytes = 0
			} else if r.lineBytes = min(r.lineBytes, requestBytesMax) + 1; r.lineBytes > requestBytesMax {
				continue
			}
			p[kept] = c
			kept++
		}
	}
	r.ended.Store(err != nil)
	return kept, err
}
