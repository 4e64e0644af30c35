// Holds the list of changes complete, and docs/opset-table.md true to it. To rewrite that page, run this test with
// ONNXDET_UPDATE_DOCS set.
#include "onnxdet/lower/changes.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "onnxdet/lower/adapt.hpp"
#include "onnxdet/onnxdet.hpp"
#include "onnxdet/schema/registry.hpp"
#include "support/catch.hpp"

namespace onnxdet::changes_test {

using namespace detail;

bool is_first(const Signature& signature) { return &signature == versions_of(signature.name).data(); }

TEST_CASE("every version after an operator's first has one row, and no row is left over") {
  std::size_t listed = 0;
  std::size_t found = 0;
  for (const auto family : change_families) {
    for (const Change& change : family()) {
      if (change.version == every_call) continue;
      listed += 1 + static_cast<std::size_t>(std::count(change.operators.begin(), change.operators.end(), ' '));
    }
  }
  for (const Signature& signature : all_signatures()) {
    std::size_t rows = 0;
    for (const auto family : change_families) {
      for (const Change& change : family()) rows += covers(change, signature.name, signature.since) ? 1U : 0U;
    }
    INFO(signature.name << " " << signature.since);
    CHECK((rows == 1 || (rows == 0 && is_first(signature))));
    found += rows;
  }
  CHECK(found == listed);
}

TEST_CASE("a change that the signatures cannot settle has an adapter") {
  for (const Signature& newer : all_signatures()) {
    if (is_first(newer) || newer.deprecated) continue;
    const Signature& older = (&newer)[-1];
    const Change& change = *find_change(newer.name, newer.since);
    INFO(newer.name << " " << newer.since);
    for (const AttributeSpecView& before : older.attributes) {
      const AttributeSpecView* after = newer.attribute(before.name);
      if (after != nullptr &&
          (after->default_int != before.default_int || after->default_string != before.default_string)) {
        CHECK((change.down != nullptr && change.up != nullptr));
      }
    }
    for (std::size_t i = 0; i < std::min(older.inputs.size(), newer.inputs.size()); ++i) {
      if ((older.inputs[i].types.tensors & ~newer.inputs[i].types.tensors) != 0) CHECK(change.up != nullptr);
    }
  }
}

TEST_CASE("only calls that may need it go through a lowering") {
  for (const char* name : {"Add", "Conv", "MatMul", "ReduceSum", "Reshape", "Softmax", "Transpose"}) {
    CHECK(find_lowering(name, 21) == nullptr);
  }
  CHECK(find_lowering("Softmax", 12) != nullptr);
  CHECK(is_unchanged("ArgMax", 11, 13));
  CHECK_FALSE(is_unchanged("ArgMax", 13, 11));
  CHECK_FALSE(is_unchanged("Pad", 10, 11));
}

/// Whether a plain call on floats is accepted, for an operator that others can stand in for.
bool lowers(std::string_view name, int opset) {
  GraphBuilder g("sample", {.opset = opset});
  const Value x = g.add_input("x", {DataType::Float, {"N", 4, 2, 2}});
  const auto ones = [&](std::size_t count) { return g.constant(Tensor::of(std::vector<float>(count, 1))); };
  const auto input = [&](const Shape& shape, DataType dtype = DataType::Float) {
    return g.add_input(text({"rank", shape.rank(), dtype}), {dtype, shape});
  };
  try {
    if (name == "GroupNormalization") {
      g.call(name, {x, ones(4), ones(4)}, {{"num_groups", 2}});
    } else if (name == "LayerNormalization" || name == "RMSNormalization") {
      g.call(name, {x, ones(2)});
    } else if (name.ends_with("OrEqual") || name == "CastLike") {
      g.call(name, {x, x});
    } else if (name.starts_with("Scatter")) {
      g.call(name, {x, input(x.shape(), DataType::Int64), x});
    } else if (name == "Resize") {
      g.call(name, {x, absent, ones(4)});
    } else if (name == "Upsample") {
      g.call(name, {x, ones(4)});
    } else if (name == "Attention") {
      g.call(name, {x, x, x}, {{"is_causal", true}});
    } else if (name == "LinearAttention") {
      const Value tokens = input({"N", 3, 4});
      g.call(name, {tokens, tokens, tokens}, {{"kv_num_heads", 2}, {"q_num_heads", 2}, {"update_rule", "linear"}});
    } else if (name == "RotaryEmbedding") {
      const Value angles = input({"N", 2, 1});
      g.call(name, {x, angles, angles});
    } else if (name == "CausalConvWithState") {
      g.call(name, {input({"N", 4, 3}), Tensor::of(std::vector<float>(8, 1), {4, 1, 2})});
    } else if (name == "AffineGrid") {
      g.call(name, {input({1, 2, 3}), {1, 1, 2, 2}});
    } else if (name == "CenterCropPad") {
      g.call(name, {x, {1, 1, 3, 3}});
    } else if (name.ends_with("Loss")) {
      g.call(name, {x, input({"N", 2, 2}, DataType::Int64)});
    } else if (name.ends_with("Window")) {
      g.call(name, {8});
    } else if (name == "Range") {
      g.call(name, {0, 8, 1});
    } else {
      g.call(name, {x});
    }
    return true;
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.code() == ErrorCode::UnsupportedOpset);
    return false;
  }
}

/// Whether a tiny tree is accepted at a version of ai.onnx.ml.
bool lowers_trees(std::string_view name, int version) {
  std::vector<Attribute> tree{{"nodes_featureids", {0}}, {"nodes_truenodeids", {0}}, {"nodes_falsenodeids", {0}}};
  if (name == "TreeEnsemble") {
    tree.insert(tree.end(), {{"nodes_modes", Tensor::of<std::uint8_t>({0})}, {"nodes_splits", Tensor::of({0.5F})}});
    tree.emplace_back("leaf_weights", Tensor::of({1.0F}));
    for (const char* list : {"tree_roots", "leaf_targetids"}) tree.push_back({list, {0}});
    for (const char* list : {"nodes_trueleafs", "nodes_falseleafs"}) tree.push_back({list, {1}});
  } else {
    const std::string vote = name.ends_with("Classifier") ? "class" : "target";
    tree.push_back({"nodes_modes", {"LEAF"}});
    for (const char* list : {"nodes_treeids", "nodes_nodeids", "nodes_values"}) tree.push_back({list, {0}});
    for (const char* list : {"_treeids", "_nodeids", "_ids", "_weights"}) tree.push_back({vote + list, {0}});
  }
  tree.push_back(name.ends_with("Classifier") ? Attribute("classlabels_int64s", {0, 1}) : Attribute("n_targets", 1));
  GraphBuilder g("sample");
  g.import_domain("ai.onnx.ml", version);
  return !g.call(name, {g.add_input("x", {DataType::Float, {"N", 1}})}, tree).empty();
}

std::string range_text(const std::vector<int>& opsets) {
  if (opsets.empty()) return "";
  CHECK(opsets.back() - opsets.front() + 1 == std::ssize(opsets));
  return opsets.size() == 1 ? text({opsets[0]}) : text({opsets.front(), "–", opsets.back()});
}

std::string row_of(const Signature& first) {
  bool has_stand_in = false;
  std::string reshaped;
  for (const Signature& version : versions_of(first.name)) {
    const Change* change = find_change(first.name, version.since);
    if (is_first(version) || version.deprecated) {
      has_stand_in = has_stand_in || (change != nullptr && (change->down != nullptr || change->up != nullptr));
    } else if (!is_unchanged(first.name, version.since, version.since - 1) ||
               !is_unchanged(first.name, version.since - 1, version.since)) {
      reshaped += text({reshaped.empty() ? "" : ", ", version.since});
    }
  }
  std::vector<int> all;
  std::vector<int> by_others;
  const int newest = find_standard_domain(first.domain)->newest_version;
  for (int opset = first.domain.empty() ? oldest_opset : 1; opset <= newest; ++opset) {
    const Signature* own = find_signature(first.name, opset);
    const bool is_own = own != nullptr && !own->deprecated;
    if (!is_own && !(has_stand_in && (first.domain.empty() ? lowers : lowers_trees)(first.name, opset))) continue;
    all.push_back(opset);
    if (!is_own) by_others.push_back(opset);
  }
  return text({"| ", first.name, " | ", range_text(all), " | ", range_text(by_others), " | ", reshaped, " |\n"});
}

TEST_CASE("docs/opset-table.md is up to date") {
  std::string page =
      "<!-- Generated by tests/lower/changes_test.cpp. Do not edit. -->\n"
      "# Operators and their opsets\n\n"
      "The opsets at which `op::X` and `g.call` can write each operator. A call may still need a later one for an\n"
      "element type or an option; the error then names it. [Opsets](opsets.md) explains the adapters.\n\n"
      "An operator that ONNX defines by a function is written as other operators below its first opset, except:\n\n"
      "| Operator | Why not |\n| --- | --- |\n"
      "| SequenceMap | its body would have to be rebuilt as a Loop's; write the `op::Loop` yourself |\n"
      "| Shrink | it needs Where, which came in the same opset |\n"
      "| FlexAttention | its domain has one version |\n";
  for (const StandardDomain& domain : standard_domains) {
    page += text(
        {"\n## ", domain.name.empty() ? "The default domain" : domain.name,
         "\n\n| Operator | Opsets | Written as other operators at | Adapted below |\n| --- | --- | --- | --- |\n"});
    for (const Signature& signature : all_signatures()) {
      if (signature.domain == domain.name && is_first(signature)) page += row_of(signature);
    }
  }
  const char* path = "docs/opset-table.md";
  if (std::getenv("ONNXDET_UPDATE_DOCS") != nullptr) std::ofstream(path, std::ios::binary) << page;
  std::ifstream file(path);
  CHECK(std::string(std::istreambuf_iterator<char>(file), {}) == page);
}

}  // namespace onnxdet::changes_test
