package schemas

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Symptoms are the sorted digests of a check's failures, of eight hex digits each. They are empty where the failures are not known.
type Symptoms string

const (
	symptomDigits = 8
	symptomsMax   = 10000
)

// SymptomsOf digests failures, each given as often as it occurs. Of too many, nothing is known.
func SymptomsOf(failures []string) Symptoms {
	if len(failures) > symptomsMax {
		return ""
	}
	digests := make([]string, len(failures))
	for i, failure := range failures {
		digests[i] = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(failure)))
	}
	slices.Sort(digests)
	return Symptoms(strings.Join(digests, ""))
}

// Within reports whether other has each of s's failures, at least as often.
func (s Symptoms) Within(other Symptoms) bool {
	rest := s
	for ; len(other) >= symptomDigits; other = other[symptomDigits:] {
		rest = Symptoms(strings.TrimPrefix(string(rest), string(other[:symptomDigits])))
	}
	return s != "" && rest == ""
}
