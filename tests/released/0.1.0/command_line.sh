#!/usr/bin/env bash
# Runs every verb and option of the command $1 on the saved files in $2, and prints what a script may rely on.
set -uo pipefail
onnxdet=$1
cp "$2"/* .

# Prints the exit status, and keeps the output in the file `out`.
run() {
  "$onnxdet" "$@" >out 2>/dev/null
  echo "onnxdet $* -> $?"
}

show() {
  run "$@"
  cat out
}

# For a verb whose last argument is the file that it writes.
write() {
  run "$@"
  "$onnxdet" fingerprint "${@: -1}"
}

run --version
grep -c '^onnxdet [0-9]' out
run --help
run -h
run diff --help
run
run unknown
run check missing.onnx

show fingerprint declared.onnx external.onnx functions.onnx double.onnx more.onnx
show fingerprint --bytes declared.onnx external.onnx external.data
show check functions.onnx
run check external.onnx

write infer functions.onnx inferred.onnx
write infer inferred.onnx inferred.onnx
write infer external.onnx moved.onnx
ls moved.onnx.data
write convert --opset 13 double.onnx converted.onnx
write convert --opset=4 --domain ai.onnx.ml double.onnx converted.onnx
run convert --opset 0 double.onnx converted.onnx
write inline functions.onnx inlined.onnx
write inline --only Twice,blocks.Block functions.onnx inlined.onnx
write inline --except Twice functions.onnx inlined.onnx
write inline --node-limit 100 functions.onnx inlined.onnx
run inline --node-limit 1 functions.onnx inlined.onnx
write canonicalize external.onnx canonical.onnx

show diff declared.onnx external.onnx
run diff double.onnx more.onnx
run diff --tolerance 1 double.onnx more.onnx
run diff --relative-tolerance 0.5 double.onnx more.onnx
run diff declared.onnx canonical.onnx
run diff --strict declared.onnx canonical.onnx
run diff --json double.onnx more.onnx
grep -oE '"(equal|kind|before|after|differing_elements|largest_difference)": [^,]+|"(differences|message|location|node|subject)"' out

run print declared.onnx
grep -c '0\.25, *0\.25' out
run print --full declared.onnx
grep -q '0\.25, *0\.25' out && echo "the weights are printed"
run print --canonical declared.onnx
"$onnxdet" print canonical.onnx | cmp - out && echo "it is the canonical form"
run draw functions.onnx
head -c 7 out && echo
run draw --strict --tolerance 0.1 --relative-tolerance 0.1 double.onnx more.onnx
head -c 7 out && echo
