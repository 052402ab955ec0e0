// Command evalls is a language server and a command line for the eval suites
// of Claude Code plugins.
package main

import (
	"os"

	"github.com/evalls/evalls/internal/cli"
	"github.com/evalls/evalls/internal/lsp"
)

func main() { os.Exit(cli.Main("evalls", lsp.Serve)) }
