//go:build unix

package repositories_test

import (
	"fmt"

	"coordinate-agents/schemas"
)

// refused requires what a script's "ask NAME" got to be a refusal of exactly these paths.
func (p project) refused(name string, code schemas.Code, paths string) schemas.Error {
	p.T.Helper()
	answer := p.Answer(name)
	p.is("the refusal of "+name, fmt.Sprint(answer.Code, " ", answer.Paths), string(code)+" "+paths)
	return answer
}

func (p project) evidence(name schemas.SubtaskID) schemas.Evidence {
	p.T.Helper()
	all := p.SubtaskOf(id, name).Evidence
	return all[len(all)-1]
}

func (p project) land() {
	p.T.Helper()
	p.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	p.Do("release", "land", id)
}
