package ports

import (
	"regexp"
	"strconv"
)

// InUse reports whether output tells of a port that was taken, and lists the numbers in the lines that do.
func InUse(output string) (numbers []int, found bool) {
	lines := regexp.MustCompile(`(?im)^.*(EADDRINUSE|AddrInUse|address (already )?in use|(\bport\b|://).* (is|was) (already )?(in use|used|allocated)|Only one usage of each socket).*$`).FindAllString(output, -1)
	number := regexp.MustCompile(`\b\d{4,5}\b`)
	for _, line := range lines {
		for _, word := range number.FindAllString(line, -1) {
			port, _ := strconv.Atoi(word)
			numbers = append(numbers, port)
		}
	}
	return numbers, lines != nil
}
