//go:build gc && !go1.27

package skipinit

import (
	"os"
	"slices"
	_ "unsafe" // for go:linkname
)

// validator is the start of the runtime's initTask for that package.
//
//go:linkname validator github.com/santhosh-tekuri/jsonschema/v6..inittask
var validator struct{ state uint32 }

const initialized = 2

func init() {
	if !slices.Contains(os.Args, "mcp") {
		validator.state = initialized
	}
}
