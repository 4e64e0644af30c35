#!/usr/bin/env bash
# Runs the verbs and options that need onnxruntime, and prints what a script may rely on.
# shellcheck source=tests/released/0.2.0/verbs.sh
. "$(dirname "$0")/../verbs.sh"

run run net.onnx --inputs data --value hidden --find-nan
run run net.onnx --inputs data --optimize --threads 2 --tolerance 0.001 --relative-tolerance 0.001
run run net.onnx --value missing
run run heads.onnx --dim B=1 --default-dim 2 --range x=0:256 --seed 7 --save saved
ls saved
"$onnxdet" fingerprint --bytes saved/input_0.pb
run run heads.onnx --inputs saved
cp data/input_0.pb data/output_0.pb
run run net.onnx --inputs data

run diff --run forest.onnx forest5.onnx
run diff --run forest.onnx shifted.onnx --range rows=0.10001:0.10009
run diff --run --json forest.onnx shifted.onnx --range rows=0.10001:0.10009
grep -oE '"(equal|name|agrees|differing_elements)": [^,]+|"(outputs|culprits|message|largest_difference|value|node|expected_value)"' out |
  sort -u
run diff --run net.onnx masks.onnx
