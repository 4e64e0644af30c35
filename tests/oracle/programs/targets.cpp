// Puts many models before targets in one process. Reads a JSON list of {"in", "release"} from standard input, and
// prints for each {"errors", "doubts"}: the errors of `check`, and its warnings about the target. A job with
// "converted" or "built" also writes there what `convert` makes of the model, or what a builder at "opset" makes of a
// typed call for each of its nodes; a refusal is printed under that key.
//
// With "kernels" in place of "release", the target has just those operators. With neither there is no target: then
// `convert` goes to "opset", and the job may ask for "simplified" too. With "pad_same" a job only builds that.
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "onnxdet/load/load.hpp"
#include "onnxdet/onnxruntime.hpp"
#include "onnxdet/simplify.hpp"
#include "onnxdet/targeting.hpp"

namespace {

using namespace onnxdet;

Model rebuild(const Model& source, const BuilderOptions& options) {
  // A typed call has the form of its operator's newest version.
  const Model newest = convert(source, {.opset = limits::newest_opset, .target = plain_onnx()}).model;
  GraphBuilder g("rebuilt", options);
  if (const std::optional<int> ml = source.opset("ai.onnx.ml")) g.import_domain("ai.onnx.ml", *ml);
  std::map<std::string, Value, std::less<>> values;
  for (const ValueInfo& input : newest.inputs())
    values.emplace(input.name, g.add_input(input.name, input.type.value()));
  const auto operand = [&](const ValueView& value) {
    const auto found = values.find(value.name());
    return found != values.end() ? found->second : g.constant(value.constant().value());
  };
  for (const NodeView& node : newest.graph().nodes()) {
    if (node.is("Constant")) continue;
    std::vector<Operand> inputs;
    for (std::size_t i = 0; i < node.input_count(); ++i)
      inputs.push_back(node.has_input(i) ? Operand(operand(node.input(i))) : Operand(std::nullopt));
    const Values results = g.call({node.domain(), node.op()}, inputs, node.attributes(), node.output_count());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (node.has_output(i)) values.emplace(node.output(i).name(), results[i]);
    }
  }
  for (const ValueInfo& output : newest.outputs()) {
    const Value value = operand(newest.value(output.name));
    const bool needs_rank = value.type().is_tensor() && !value.shape().is_ranked();
    g.add_output(output.name, value, needs_rank ? output.type : std::nullopt);
  }
  return g.finish();
}

Model padding(const nlohmann::json& setting) {
  const auto [kernel, stride, dilation, lower] = setting.get<std::tuple<int, int, int, bool>>();
  GraphBuilder g("padding");
  const Value x = g.add_input("x", {DataType::Float, {"N", "L"}});
  g.add_output("y", pad_same(x, {kernel}, {.dilations = {dilation}, .lower = lower, .strides = {stride}, .value = -1}));
  return g.finish();
}

Target target_of(const nlohmann::json& job) {
  if (job.contains("release")) return onnxruntime_cpu(job["release"].get<std::string>());
  if (!job.contains("kernels")) return {};
  return make_target(
      {.name = "the chip", .opset = limits::newest_opset, .kernels = {{job["kernels"].get<std::string>()}}});
}

Model make(std::string_view how, const Model& model, const Target& target, int opset) {
  if (how == "built") return rebuild(model, {.opset = opset, .target = target});
  if (how == "simplified") return simplify(model, {.target = target}).model;
  return convert(model, {.opset = target ? 0 : opset, .target = target}).model;
}

nlohmann::json carry_out(const nlohmann::json& job) {
  if (job.contains("pad_same")) {
    padding(job["pad_same"]).save(job["built"].get<std::string>());
    return nullptr;
  }
  const Target target = target_of(job);
  const Model model = load(job["in"].get<std::string>());
  nlohmann::json answer{{"errors", nlohmann::json::array()}, {"doubts", nlohmann::json::array()}};
  for (const Finding& finding : check(model, target)) {
    const bool is_error = finding.severity == Severity::Error;
    if (is_error || finding.code == ErrorCode::UnsupportedByTarget)
      answer[is_error ? "errors" : "doubts"].push_back(to_string(finding));
  }
  for (const std::string key : {"converted", "built", "simplified"}) {
    if (!job.contains(key)) continue;
    try {
      const Model made = make(key, model, target, job.value("opset", 0));
      answer["fingerprints"][key] = to_string(fingerprint(made));
      std::ofstream(job[key].get<std::string>(), std::ios::binary) << made.serialize();
    } catch (const Error& error) {
      answer[key] = error.what();
    }
  }
  return answer;
}

}  // namespace

int main() {
  nlohmann::json answers = nlohmann::json::array();
  for (const nlohmann::json& job : nlohmann::json::parse(std::cin)) {
    try {
      answers.push_back(carry_out(job));
    } catch (const Error& error) {
      answers.push_back(
          {{"errors", nlohmann::json::array({error.what()})}, {"converted", error.what()}, {"built", error.what()}});
    }
  }
  std::cout << answers << '\n';
}
