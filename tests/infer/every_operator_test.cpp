// What must hold for the rule of every version of every operator.
#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "lone_node.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "support/catch.hpp"

namespace {

using namespace lone_node;

/// Draws nodes that fit their signature's types but are otherwise nonsense, with a bias to sizes that fit each other.
class ArbitraryNode {
 public:
  ArbitraryNode(const detail::Signature& signature, std::mt19937& random) : random_(random), usual_rank_(below(6)) {
    for (const detail::ParameterView& parameter : signature.inputs) {
      for (std::size_t copies = repeats(parameter); copies > 0; --copies) {
        inputs.push_back(parameter.arity == Arity::Optional && below(2) == 0 ? std::nullopt : input(parameter.types));
      }
    }
    for (const detail::ParameterView& parameter : signature.outputs) {
      outputs += parameter.arity == Arity::Optional && outputs > 0 ? below(2) : repeats(parameter);
    }
    for (const detail::AttributeSpecView& spec : signature.attributes) {
      if (spec.presence == Presence::Required || below(3) == 0) attributes.push_back(attribute(spec));
    }
  }

  std::string describe() const {
    std::string text;
    for (const Input& input : inputs) text += (input.type ? to_string(*input.type) : "absent") + " ";
    for (const Attribute& attribute : attributes) text += attribute.name() + " ";
    return text;
  }

  std::vector<Input> inputs;
  std::vector<Attribute> attributes;
  std::size_t outputs = 0;

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  std::size_t repeats(const detail::ParameterView& parameter) {
    return detail::is_variadic(parameter) ? 1 + below(4) : 1;
  }

  std::int64_t number() {
    static constexpr std::int64_t odd[] = {0, 0, -1, -1, -2, 3, 4, 7, -9, INT64_MAX, INT64_MIN, std::int64_t{1} << 40};
    return below(3) != 0 ? 1 + static_cast<std::int64_t>(below(2)) : odd[below(std::size(odd))];
  }

  std::vector<std::int64_t> numbers() {
    std::vector<std::int64_t> values(below(2) == 0 ? usual_rank_ : below(5));
    for (std::int64_t& value : values) value = number();
    return values;
  }

  Shape shape() {
    if (below(6) == 0) return Shape::unranked();
    const Dim odd[] = {0, 1, 1, 3, "N", "M", Dim("N") - 2, Dim::unknown(), INT64_MAX};
    std::vector<Dim> dims(below(2) == 0 ? usual_rank_ : below(5), 2);
    for (Dim& dim : dims) dim = below(2) == 0 ? dim : odd[below(std::size(odd))];
    return dims;
  }

  static DataType first_of(std::uint32_t dtypes) {
    for (const DataType usual : {DataType::Float, DataType::Int64, DataType::UInt8}) {
      if ((dtypes >> static_cast<unsigned>(usual) & 1U) != 0) return usual;
    }
    return static_cast<DataType>(std::countr_zero(dtypes));
  }

  Tensor tensor(DataType dtype) {
    return (below(2) == 0 ? Tensor::scalar(number()) : Tensor::of(numbers())).cast(dtype);
  }

  Input input(const TypeSet& types) {
    if (types.tensors != 0) {
      const DataType dtype = first_of(types.tensors);
      const bool constant = dtype != DataType::String && below(dtype == DataType::Int64 ? 2 : 6) == 0;
      return constant ? Input(tensor(dtype)) : Type(dtype, shape());
    }
    if (types.sequences != 0) return Type::sequence(real(shape()));
    if (types.int64_maps != 0) return Type::map(DataType::Int64, real({}));
    return Type::optional(real(shape()));
  }

  Attribute attribute(const detail::AttributeSpecView& spec) {
    switch (spec.kind) {
      case AttributeKind::Int: return {spec.name, number()};
      case AttributeKind::Float: return {spec.name, 0.5F};
      case AttributeKind::String: return {spec.name, below(4) == 0 ? "ij,j" : spec.default_string};
      case AttributeKind::Ints: return {spec.name, numbers()};
      case AttributeKind::Floats: return {spec.name, std::vector<float>(usual_rank_, 2)};
      case AttributeKind::Strings: return {spec.name, std::vector<std::string>(usual_rank_, "LEAF")};
      case AttributeKind::Tensor: return {spec.name, tensor(DataType::Float)};
      case AttributeKind::Type: return {spec.name, real(shape())};
      case AttributeKind::Graph: return {spec.name, Subgraph{}};
      default: return {spec.name, std::nullopt};
    }
  }

  std::mt19937& random_;
  std::size_t usual_rank_;
};

TEST_CASE("every signature has a rule") {
  REQUIRE(detail::all_signatures().size() > 221);
  for (const detail::Signature& signature : detail::all_signatures()) {
    INFO(signature.name);
    CHECK(static_cast<bool>(detail::find_standard(signature.name)->rule));
  }
}

TEST_CASE("every rule belongs to an operator, and is its only one") {
  for (const auto family : detail::rule_families) {
    for (const detail::RuleEntry& entry : family()) {
      INFO(entry.name);
      CHECK(!detail::versions_of(entry.name).empty());
      CHECK(*detail::find_standard(entry.name)->rule.target<detail::Rule>() == entry.rule);
    }
  }
}

TEST_CASE("given nonsense, a rule types every output or refuses the node for a reason of its own") {
  std::mt19937 random(1);
  std::size_t accepted = 0;
  for (const detail::Signature& signature : detail::all_signatures()) {
    for (int trial = 0; trial < 40; ++trial) {
      const ArbitraryNode node(signature, random);
      const std::string result = outcome(signature, node.inputs, node.attributes, node.outputs);
      accepted += result.find(": ") == std::string::npos ? 1U : 0U;
      // The last two are Shape's own complaints, when a rule reads a dimension that it has not made sure of.
      for (const char* symptom : {"untyped", "no dimensions to read", "has no axis"}) {
        if (result.find(symptom) == std::string::npos) continue;
        FAIL_CHECK(signature.name << "-" << signature.since << " " << node.describe() << "-> " << result);
      }
    }
  }
  CHECK(accepted > 10 * detail::all_signatures().size());
}

}  // namespace
