# A suite depends on files of any kind all over its plugin, so every commit checks it whole.
- id: evalls-check
  name: evalls check
  description: Checks the eval suites of Claude Code plugins, with no login and no model.
  language: golang
  entry: evalls check
  pass_filenames: false
  always_run: true
