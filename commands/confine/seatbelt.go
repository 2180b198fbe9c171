package confine

import (
	"fmt"
	"strings"
)

// seatbeltBase forbids writing, Unix sockets, and the ways to have another program act.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write* signal appleevent-send lsopen job-creation)
(deny network-outbound (remote unix-socket))
(allow signal (target same-sandbox))
(allow file-write* (regex #"^/dev/(ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
`

// seatbeltArgs writes a profile for macOS, in which a later line overrides an earlier
// one. Paths are passed as parameters, so that they need no quoting.
func seatbeltArgs(p Policy) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	for i, rule := range p.effective() {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, rule.Path))
		place := fmt.Sprintf(`(subpath (param "P%d"))`, i)
		if rule.Access == Hidden {
			fmt.Fprintf(&profile, "(deny file-read-data %s)\n", place)
		} else {
			fmt.Fprintf(&profile, "(allow file-read-data %s)\n", place)
		}
		if rule.Access >= Connect && !p.hidesBelow(rule.Path) {
			fmt.Fprintf(&profile, "(allow network-outbound (remote unix-socket %s))\n", place)
		}
		if rule.Access == Write {
			fmt.Fprintf(&profile, "(allow file-write* %s)\n", place)
		}
	}
	// Tools list every folder on the way to their own.
	profile.WriteString("(allow file-read-data (vnode-type DIRECTORY))\n")
	return append(args, "-p", profile.String())
}
