#!/usr/bin/env bash
set -euo pipefail

mkdir logs
cat > logs/export.log <<'LOG'
09:14:02 INFO  exporting 0 rows to report.csv
09:14:02 ERROR IndexError: list index out of range (export.py:88)
LOG
