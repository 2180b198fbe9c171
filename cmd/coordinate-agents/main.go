// Command coordinate-agents puts AI coding-agent CLIs to work on a Git repository.
package main

import (
	"os"

	"coordinate-agents/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Process())) }
