// What is converted for a runtime passes `check` for it, needs no second conversion, and still passes once simplified.
#include <vector>

#include "fuzzing.hpp"
#include "onnxdet/onnxruntime.hpp"
#include "onnxdet/simplify.hpp"
#include "onnxdet/targeting.hpp"

namespace {

using namespace onnxdet;

/// A runtime of a few operators, for which most nodes need a workaround.
Target small_chip() {
  return make_target(
      {.name = "chip",
       .opset = 13,
       .kernels = {{"Add Sub Mul Div Exp Tanh Sigmoid Sqrt Relu MatMul Conv ReduceMean", {DataType::Float}},
                   {"Cast Reshape Transpose Concat Slice Gather Shape Where Less Greater Equal"}}});
}

const Target& target_for(std::size_t size) {
  static const std::vector<Target> targets = [] {
    std::vector<Target> all = onnxruntime_cpu_releases();
    all.push_back(small_chip());
    return all;
  }();
  return targets[size % targets.size()];
}

/// It is checked as a user would get it: saved and loaded.
void require_fit(const Model& model, const Target& target, const char* property) {
  for (const Finding& finding : check(deserialize(model.serialize()), target)) {
    if (finding.severity == Severity::Error) std::cerr << finding << '\n';
    fuzzing::require(finding.severity != Severity::Error, property);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  if (!model) return 0;
  const Target& target = target_for(size);
  check(*model, target);
  const auto fitted = fuzzing::unless_refused([&] { return convert(*model, {.target = target}).model; });
  if (!fitted) return 0;
  require_fit(*fitted, target, "a converted model passes the check for its target");
  fuzzing::require(convert(*fitted, {.target = target}).model.node_count() == fitted->node_count(),
                   "converting again adds no node");
  if (fuzzing::has_a_faulty_body(*fitted) || fuzzing::has_impossible_shapes(*fitted)) return 0;
  require_fit(simplify(*fitted, {.target = target}).model, target, "simplifying keeps a model fit for its target");
  return 0;
}
