# shellcheck shell=bash
# What the two scripts share. They take the command as $1, and the folder of saved files as $2.
set -uo pipefail
export LC_ALL=C
onnxdet=$1
cp -r "$2"/* .

# Prints the exit status, and keeps the output in the file `out`.
run() {
  "$onnxdet" "$@" >out 2>/dev/null
  echo "onnxdet $* -> $?"
}

# For a verb whose last argument is the file that it writes.
write() {
  run "$@"
  "$onnxdet" fingerprint "${@: -1}"
}
