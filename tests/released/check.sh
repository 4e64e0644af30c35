#!/usr/bin/env bash
# check.sh RECORD COMMAND...: runs the command in an empty folder, and fails unless it prints the record.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"${@:2}" | diff -u "$1" -
