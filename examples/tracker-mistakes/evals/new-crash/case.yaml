schema_version: "1.1"
name: new-crash
description: A crash that nobody has reported becomes an issue that quotes the log.
tags: [smoke]
context:
  scaffold_script: scaffold.sh
max_turns: 12
