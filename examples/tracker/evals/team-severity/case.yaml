schema_version: "1.1"
name: team-severity
description: The team's handbook decides the severity, although a typo looks harmless.
context:
  add_dirs: [handbook]
