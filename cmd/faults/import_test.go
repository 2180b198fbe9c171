//go:build unix

package faults_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestImportAfterAQueryBringsTheConfiguration(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	fresh := clone(r)
	fresh.Do("status")
	fresh.Do("journal", "import", "--input", export(r).Path)
	fresh.Do(newTask("for the imported agent")...)
}
