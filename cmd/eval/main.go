// Command eval is evalls without the language server.
package main

import (
	"os"

	"github.com/evalls/evalls/internal/cli"
)

func main() { os.Exit(cli.Main("eval", nil)) }
