#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/core/expression.hpp"
#include "onnxdet/core/parse.hpp"
#include "onnxdet/ir/written_types.hpp"

namespace onnxdet::inline v1::detail {
namespace written_types {

inline std::span<const Dim> dims_of(const Type* type) {
  if (type == nullptr || !innermost(*type).shape().is_ranked()) return {};
  return innermost(*type).shape().dims();
}

}  // namespace written_types

ONNXDET_API void forget_unwritten_types(ModelData& model) {
  Table<GraphId, bool> is_function_body(model.graphs.size(), false);
  for (const FunctionData& function : model.functions) is_function_body[function.body] = true;
  Table<ValueId, bool> is_written(model.values.size(), false);
  const auto mark = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) is_written[value] = true;
  };
  for (std::uint32_t i = 0; i < model.graphs.size(); ++i) {
    const GraphData& graph = model.graphs[GraphId{i}];
    mark(graph.initializers);
    mark(graph.described);
    if (is_function_body[GraphId{i}]) continue;  // A function lists its inputs and outputs by name alone.
    mark(graph.inputs);
    mark(graph.outputs);
  }
  for (std::uint32_t i = 0; i < model.values.size(); ++i) {
    if (!is_written[ValueId{i}]) model.values[ValueId{i}].type = TypeId::none;
  }
}

ONNXDET_API void reread_symbols(ModelData& model) {
  using written_types::dims_of;
  HashSet<std::string_view> symbols;
  for (const ValueId input : model.graphs[model.main].inputs) {
    for (const Dim& dim : dims_of(model.type_of(input))) {
      if (dim.is_symbolic()) symbols.insert(dim.expression());
    }
  }
  Table<TypeId, bool> is_seen(model.types.size(), false);
  bool has_formula = false;
  for (const ValueData& value : model.values) {
    if (value.type == TypeId::none || std::exchange(is_seen[value.type], true)) continue;
    for (const Dim& dim : dims_of(&model.types[value.type])) {
      if (is_identifier(dim.expression())) symbols.insert(dim.expression());
      has_formula |= dim.is_symbolic() && !is_identifier(dim.expression());
    }
  }
  if (!has_formula) return;

  const std::function<bool(std::string_view)> is_symbol = [&](std::string_view text) { return symbols.contains(text); };
  // A pool tells types apart by their text, which stays, so each keeps its id.
  TypePool reread;
  for (std::uint32_t i = 0; i < model.types.size(); ++i) {
    const Type& type = model.types[TypeId{i}];
    std::vector<Dim> dims(dims_of(&type).begin(), dims_of(&type).end());
    for (Dim& dim : dims) {
      if (!dim.is_symbolic() || is_identifier(dim.expression())) continue;
      const Dim name = Expression::symbol(dim.expression());
      dim = is_symbol(name.expression()) ? name : parse_expression(name.expression(), is_symbol).value_or(name);
    }
    reread.intern(dims.empty() ? type : with_innermost_shape(type, std::move(dims)));
  }
  model.types = std::move(reread);
}

}  // namespace onnxdet::inline v1::detail
