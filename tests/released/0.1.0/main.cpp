// Work on whole models, with files and protobuf. The arguments are the folder of saved files and an empty one.
#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "show.hpp"

using namespace onnxdet;
using std::filesystem::path;

void show_names();
void show_vocabulary();
void show_building();
Model declared_model();
Model model_with_functions();

namespace {

std::string bytes_of(const path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

Model scaled_by(float factor) {
  GraphBuilder g("scaled");
  g.add_output("y", g.add_input("x", {DataType::Float, {"N", 8}}) * factor);
  return g.finish();
}

void show_accessors(const Model& model) {
  SHOW(model.name());
  for (const ValueInfo& input : model.inputs()) std::cout << input.name << ' ' << input.type.value() << '\n';
  for (const auto& [name, type] : model.outputs()) std::cout << name << ' ' << type.value() << '\n';
  SHOW(model.type_of("x").value());
  SHOW(model.node_count());
  SHOW(model.ir_version());
  SHOW(model.opset().value());
  SHOW(model.opset("com.absent").has_value());

  // The span must point into the model, and not into a temporary.
  const std::span<const OpsetImport> imports = model.imports();
  const OpsetImport* first = model.imports().data();
  for (const auto& [domain, version] : imports) std::cout << domain << ':' << version << '\n';
  SHOW(*first == OpsetImport{.domain = "", .version = 21} && model.imports().subspan(1).size() + 1 == imports.size());
  SHOW(model.metadata() == std::vector{MetadataEntry{.key = "key", .value = "value"}});

  const std::map<Digest, int> by_digest{{model.digest(), 1}, {Digest{.high = 1, .low = 2}, 2}};
  SHOW(by_digest.begin()->first);
  SHOW(fingerprint(model));
}

void show_transforms(const Model& model) {
  const InlineResult flat = inline_functions(model);
  SHOW(fingerprint(flat.model));
  for (const KeptFunction& kept : flat.kept) std::cout << kept.domain << kept.name << kept.reason;
  SHOW(fingerprint(inline_functions(model, {.except = {"blocks.Block"}, .node_limit = 100}).model));
  SHOW(fingerprint(inline_functions(model, {.only = {{"Block"}}}).model));
  SHOW_REFUSAL(inline_functions(model, InlineOptions{{}, 1, std::nullopt}));
  SHOW(fingerprint(convert_opset(flat.model, 13)));
  SHOW(fingerprint(convert_opset(model, 21, "")));
  SHOW(fingerprint(infer(model)));
  const auto [analyzed, findings] = analyze(model);
  SHOW(analyzed.node_count());
  SHOW(findings.size() + check(model).size());
  const auto [canonical, dropped, kept] = canonicalize(model);
  SHOW(fingerprint(canonical));
  SHOW(CanonicalizeResult{.model = canonical, .dropped = dropped, .kept = kept}.dropped.empty());

  GraphBuilder g("outer", {.opset = 23});
  const Value inner = embed(g, "inner", model, {g.add_input("raw", {DataType::Float, {"batch", 8}})});
  g.add_output("y", op::Relu(inner));
  SHOW(fingerprint(g.finish()));
  SHOW(g.finish().name_of(inner));
}

void show_comparisons() {
  const Model first = scaled_by(2);
  const Model second = scaled_by(2.5F);
  for (const Difference& d : diff(first, second)) {
    std::cout << d.kind << ' ' << d.location << ' ' << d.node << ' ' << d.before << ' ' << d.after << ' '
              << d.differing_elements << ' ' << d.largest_difference << '\n';
    SHOW(to_string(d) == d.message && !d.subject.empty());
  }
  SHOW(diff(first, second, {.tolerance = 1}).size());
  SHOW(diff(first, second, {.relative_tolerance = 0.5}).size());
  SHOW(diff(first, first, DiffOptions{0, 0, true}).size());
  using K = DifferenceKind;
  SHOW_EACH(std::array{K::NodeAdded, K::NodeRemoved, K::Rewired, K::Operator, K::Attribute, K::Weight, K::Interface,
                       K::Opset, K::FunctionAdded, K::FunctionRemoved, K::Name, K::Metadata});
  SHOW(to_text(first) == to_text(first, TextOptions{.full_tensors = true}));
  SHOW(to_dot(first).starts_with("digraph") && to_dot(first, second) != to_dot(first, second, {.tolerance = 1}));
  SHOW(Finding{Severity::Warning, ErrorCode::Io, "where", "message"});
}

void show_protobuf(const Model& model) {
  SHOW(from_proto(to_proto(model)).serialize() == model.serialize());
  const Tensor tensor = Tensor::of({1.0F});
  const SparseTensor sparse(tensor, Tensor::of<std::int64_t>({1}), {2});
  SHOW(from_proto(to_proto(tensor.type())));
  SHOW(from_proto(to_proto(tensor, "name")) == tensor && from_proto(to_proto(sparse, "name"), std::nullopt) == sparse);
  SHOW(from_proto(to_proto(Attribute("axis", 1))).as_int());

  onnx::ModelProto host = to_proto(scaled_by(2));
  GraphBuilder g("tail");
  g.add_output("z", op::Relu(g.add_input("y", {DataType::Float, {"N", 8}})));
  onnx::ModelProto inner = host;
  append_to(host, g);
  append_to(inner, g, AppendOptions{.as_outputs = false});
  SHOW(fingerprint(from_proto(host)));
  SHOW(inner.graph().output_size());
  SHOW_EACH(names_in(host.graph()));

  host.mutable_graph()->mutable_node(0)->set_input(0, "nowhere");
  const Finding finding = check(from_proto(host)).at(0);
  SHOW(finding.severity == Severity::Error && !finding.where.empty() && !finding.message.empty());
  SHOW(finding.code);
}

void show_files(const path& folder) {
  for (const char* name : {"declared.onnx", "external.onnx", "functions.onnx", "double.onnx", "more.onnx"}) {
    const Model model = load(folder / name);
    std::cout << name << ' ' << fingerprint(model) << ' ' << model.digest() << '\n';
    SHOW(deserialize(bytes_of(folder / name), folder).digest() == model.digest());
  }
  onnx::ModelProto external;
  SHOW(external.ParseFromString(bytes_of(folder / "external.onnx")));
  SHOW(fingerprint(from_proto(external, folder)));
  SHOW_EACH(Tensor::from_file(DataType::Float, {2}, folder / "external.data", 4).values<float>());
  SHOW_REFUSAL(load(folder / "missing.onnx"));
  SHOW_REFUSAL(deserialize("not a model"));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  show_names();
  show_vocabulary();
  show_building();
  const Model declared = declared_model();
  const Model functions = model_with_functions();
  show_accessors(declared);
  show_accessors(functions);
  show_transforms(functions);
  show_comparisons();
  show_protobuf(declared);

  const path scratch = argv[2];
  bool finished = false;
  declared.save(scratch / "declared.onnx");
  declared.save(scratch / "external.onnx", SaveOptions{.external_data = "external.data",
                                                       .progress = [&](std::uint64_t written, std::uint64_t total) {
                                                         finished = written == total;
                                                       }});
  SHOW(finished);
  functions.save(scratch / "functions.onnx", {"", nullptr});
  scaled_by(2).save(scratch / "double.onnx");
  scaled_by(2.5F).save(scratch / "more.onnx");
  for (const char* name : {"declared.onnx", "external.onnx"}) SHOW(load(scratch / name).digest() == declared.digest());
  show_files(argv[1]);
}
