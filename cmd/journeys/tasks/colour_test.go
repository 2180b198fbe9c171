//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestAKeyIsMaskedAcrossAChangeOfColour(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	awaitEnd(r, open(r, "highlighter", `printf 'sk-ant-api03-\033[1m`+hidden+hidden+`\033[0m\n'`))
	nowhere(r, hidden)
}
