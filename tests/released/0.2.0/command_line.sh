#!/usr/bin/env bash
# Runs the verbs and options that are new in this release, and prints what a script may rely on.
# shellcheck source=tests/released/0.2.0/verbs.sh
. "$(dirname "$0")/verbs.sh"

"$onnxdet" fingerprint ./*.onnx
run info net.onnx
run info missing.onnx
run check contrib.onnx
run check --target onnxruntime-1.26 net.onnx
run check --target onnxruntime-1.20 masks.onnx
run check --target onnxruntime-0.1 masks.onnx
run convert --target onnxruntime-1.20 masks.onnx fitted.onnx
run check --target onnxruntime-1.20 fitted.onnx
write convert --target onnxruntime-1.20 --opset 17 net.onnx fitted.onnx
write convert --domain ai.onnx.ml --opset 5 forest.onnx up.onnx
write convert --domain ai.onnx.ml --opset 3 forest5.onnx down.onnx
write infer --fresh contrib.onnx fresh.onnx

write extract --outputs hidden net.onnx head.onnx
write extract --inputs hidden,x --outputs logits net.onnx tail.onnx
run extract --outputs missing net.onnx none.onnx
write edit --shape x=N,4 --rename logits=scores --expose hidden --metadata owner=me net.onnx edited.onnx
"$onnxdet" print edited.onnx | grep -c '"owner" *: *"me"'
write edit --dim N=8 edited.onnx edited.onnx
write edit --shape 'x=?,-1' net.onnx edited.onnx
write edit --dim N=2 weights.onnx moved.onnx
ls moved.onnx.data

# A later release may simplify further, so these have no fingerprints.
run simplify heads.onnx simple.onnx
"$onnxdet" print simple.onnx | grep -c '= Transpose'
run simplify simple.onnx again.onnx
cmp simple.onnx again.onnx && echo "simplifying again changes nothing"
run simplify --skip layout,folding --keep same --trust-symbols --target onnxruntime-1.26 heads.onnx simple.onnx
run extract --outputs same simple.onnx kept.onnx

run diff --tolerance 0.01 forest.onnx shifted.onnx
run diff --tolerance 0.01 --tolerate-thresholds forest.onnx shifted.onnx
run draw --tolerance 0.01 --tolerate-thresholds forest.onnx shifted.onnx
run print --short-lists forest.onnx

"$onnxdet" convert --opset 17 weights.onnx - 2>/dev/null | "$onnxdet" infer - piped.onnx
"$onnxdet" fingerprint - <piped.onnx
