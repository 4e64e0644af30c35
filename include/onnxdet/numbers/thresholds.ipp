#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/numbers/agreement.hpp"
#include "onnxdet/numbers/input_uses.hpp"
#include "onnxdet/numbers/thresholds.hpp"

namespace onnxdet::inline v1::detail {
namespace threshold_search {

inline constexpr std::int64_t widest_row = 4096;
/// A constant that is larger holds weights, and one that is further out stands for "no bound".
inline constexpr std::uint64_t most_numbers = 1 << 20;
inline constexpr double furthest = 1e15;

/// A column of a value: `scale` times a column of an input, plus `offset`.
struct Column {
  ColumnThresholds* input = nullptr;  ///< Null if it is anything else.
  double scale = 1;
  double offset = 0;
};
using Row = std::vector<Column>;
using Numbers = std::vector<double>;
using Lookups = std::vector<std::pair<ColumnThresholds*, Tensor>>;

inline Numbers numbers_in(const std::optional<Tensor>& tensor) {
  const bool is_usable = tensor && (is_floating(tensor->dtype()) || is_integer(tensor->dtype())) &&
                         tensor->element_count() <= most_numbers && count_non_finite(*tensor).nans == 0;
  return is_usable ? tensor->cast(DataType::Double).values<double>() : Numbers();
}

/// Those of the first of these attributes that the node has.
inline Numbers numbers_in(const NodeView& node, std::string_view names) {
  for (const std::string_view name : words_of(names)) {
    const Attribute* found = node.attribute(name);
    if (found == nullptr || found->is_reference()) continue;
    switch (found->kind()) {
      case AttributeKind::Float: return numbers_in(Tensor::scalar(found->as_float()));
      case AttributeKind::Floats: return numbers_in(Tensor::of(found->as_floats()));
      case AttributeKind::Int: return {static_cast<double>(found->as_int())};
      case AttributeKind::Ints: return numbers_in(Tensor::of(found->as_ints()));
      case AttributeKind::Tensor: return numbers_in(found->as_tensor());
      default: break;
    }
  }
  return {};
}

inline void mark(const Column& column, double threshold) {
  if (column.input == nullptr || column.scale == 0) return;
  const double at_input = (threshold - column.offset) / column.scale;
  if (!(std::abs(at_input) < furthest)) return;
  column.input->all.push_back(at_input);
  if (column.scale == 1 && column.offset == 0) column.input->exact.push_back(at_input);
}

/// The numbers are broadcast along the row, or are several rows.
inline void mark(const Row& row, const Numbers& numbers) {
  for (std::size_t i = 0; !numbers.empty() && i < std::max(row.size(), numbers.size()); ++i)
    mark(row[i % row.size()], numbers[i % numbers.size()]);
}

inline const Column& column_at(const Row& row, double index) {
  return row[static_cast<std::size_t>(
                 std::clamp(index < 0 ? index + static_cast<double>(row.size()) : index, 0.0, furthest)) %
             row.size()];
}

/// `op` of the row and a constant. A model that shifts or scales its input expects the result to be near 0.
inline Row apply(Row row, std::string_view op, const Numbers& numbers) {
  for (std::size_t i = 0; !numbers.empty() && i < row.size(); ++i) {
    const double number = numbers[i % numbers.size()];
    if (op == "Add" || op == "Sub") {
      row[i].offset += op == "Add" ? number : -number;
    } else if (number != 0) {
      row[i].scale *= op == "Mul" ? number : 1 / number;
      row[i].offset *= op == "Mul" ? number : 1 / number;
    }
  }
  mark(row, {-1});
  mark(row, {1});
  return row;
}

class Follower {
 public:
  void start(const ValueView& input, std::vector<ColumnThresholds>& columns) {
    Row& row = rows_[id_of(input)];
    for (ColumnThresholds& column : columns) row.push_back({&column});
  }

  Lookups follow(const GraphView& graph) && {
    visit(graph);
    return std::move(lookups_);
  }

 private:
  void visit(const GraphView& graph) {
    for (const NodeView& node : graph.nodes()) {
      for (const GraphView& body : node.subgraphs()) {
        // A body takes the operands of a Loop or a Scan in their order.
        const std::vector<ValueView> parameters = body.inputs();
        for (std::size_t i = 0; i < parameters.size() && parameters.size() == node.input_count(); ++i) {
          if (!node.has_input(i)) continue;
          if (Row row = row_of(node, i); !row.empty()) rows_.insert(id_of(parameters[i]), std::move(row));
          if (const std::optional<Tensor> given = constant_of(node, i)) passed_.insert(id_of(parameters[i]), *given);
        }
        visit(body);
      }
      for (std::size_t slot = 0; slot < node.input_count() && node.has_output(0); ++slot) {
        if (!node.has_input(slot) || !rows_.contains(id_of(node.input(slot)))) continue;
        if (Row result = pass(node, slot); !result.empty()) rows_.insert(id_of(node.output(0)), std::move(result));
        break;
      }
    }
  }

  Row row_of(const NodeView& node, std::size_t slot) const {
    const Row* row = node.has_input(slot) ? rows_.find(id_of(node.input(slot))) : nullptr;
    return row != nullptr ? *row : Row();
  }

  std::optional<Tensor> constant_of(const NodeView& node, std::size_t slot) const {
    if (!node.has_input(slot)) return std::nullopt;
    ValueView value = node.input(slot);
    if (const std::optional<NodeView> cast = value.producer();
        cast && is_among(cast->op(), "Cast CastLike Identity") && cast->has_input(0))
      value = cast->input(0);
    const Tensor* passed = passed_.find(id_of(value));
    return passed != nullptr ? *passed : value.constant();
  }

  /// Marks what the node compares the operand with. Returns the columns of its result, if they can be followed.
  Row pass(const NodeView& node, std::size_t slot) {
    const std::string op = node.op();
    Row row = row_of(node, slot);
    const auto other = [&] { return numbers_in(constant_of(node, slot == 0 ? 1 : 0)); };
    if (is_comparison(node) || op == "CDist") {
      for (std::size_t i = 0; i < node.input_count(); ++i) mark(row, numbers_in(constant_of(node, i)));
    }
    for (const char* name : {"min", "max", "threshold", "support_vectors", "replaced_value_float"})
      mark(row, numbers_in(node, name));
    for (const double key : numbers_in(node, "keys_int64s keys_floats cats_int64s")) mark(row, {key});
    // Ties and halves are where these have a choice.
    if (is_among(op, "ArgMax ArgMin TopK Hardmax Sign Round Floor Ceil")) {
      for (const double number : {0.0, 0.5}) mark(row, {number});
    }
    if (op == "ThresholdedRelu" || op == "Shrink") mark(row, numbers_in(node, "alpha lambd"));
    const Numbers features = numbers_in(node, "nodes_featureids");
    const Numbers splits = numbers_in(node, "nodes_values nodes_values_as_tensor nodes_splits");
    for (std::size_t i = 0; i < std::min(features.size(), splits.size()); ++i)
      mark(column_at(row, features[i]), splits[i]);

    if (op == "Scaler") return apply(apply(row, "Sub", numbers_in(node, "offset")), "Mul", numbers_in(node, "scale"));
    if (is_among(op, "Add Sub Mul Div")) {
      const Numbers numbers = other();
      if (numbers.empty() || (op == "Div" && slot == 1)) return {};
      if (op == "Sub") mark(row, numbers);  // All rows of a table that distances are taken to.
      return op == "Sub" && slot == 1 ? apply(apply(row, "Mul", {-1}), "Add", numbers) : apply(row, op, numbers);
    }
    if (op == "Concat") return joined(node);
    if (op == "Gather" && slot == 1) {
      if (const std::optional<Tensor> table = constant_of(node, 0); table && row.front().input != nullptr)
        lookups_.emplace_back(row.front().input, *table);
      return {};
    }
    if (op == "ArrayFeatureExtractor" || (op == "Gather" && node.attribute("axis") != nullptr)) {
      Row picked;
      for (const double index : other()) picked.push_back(column_at(row, index));
      return picked;
    }
    // After the others of these, a threshold is only a good guess.
    const OperatorDefinition* definition = find_standard(op);
    const bool keeps_numbers = (definition != nullptr && definition->traits.rearranges) ||
                               is_among(op,
                                        "Cast CastLike Identity Imputer Abs Relu Clip Min Max Gather Slice "
                                        "ReduceMax ReduceMin ReduceMean ReduceSum MaxPool");
    return keeps_numbers ? row : Row();
  }

  /// The columns end at the first operand whose width is not known.
  Row joined(const NodeView& node) const {
    Row all;
    for (std::size_t slot = 0; slot < node.input_count() && std::ssize(all) < widest_row; ++slot) {
      const Row part = row_of(node, slot);
      if (part.empty()) break;
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  HashMap<ValueId, Row> rows_;
  HashMap<ValueId, Tensor> passed_;  ///< The constants that the inputs of bodies start from, or are slices of.
  Lookups lookups_;
};

inline std::size_t width_of(const ValueView& input) {
  const std::optional<Type> type = input.type();
  if (!type || !type->is_tensor() || !type->shape().is_ranked() || type->shape().rank() == 0) return 1;
  const Dim last = type->shape()[-1];
  // A table is indexed alike from all columns.
  const bool is_index = is_integer(type->dtype());
  return last.is_static() && !is_index
             ? static_cast<std::size_t>(last.size() > widest_row ? 1 : std::max<std::int64_t>(last.size(), 1))
             : 1;
}

inline void keep_distinct(Numbers& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

inline Numbers bounds_in(const Model& model) {
  Numbers bounds;
  for (const NodeView& node : model.nodes()) {
    for (const ValueView& input : is_comparison(node) ? node.inputs() : std::vector<ValueView>()) {
      const std::optional<Tensor> constant = input.constant();
      if (!constant || constant->element_count() != 1 || !is_floating(constant->dtype())) continue;
      for (const double bound : numbers_in(constant)) bounds.push_back(std::abs(bound));
    }
  }
  keep_distinct(bounds);
  return bounds;
}

}  // namespace threshold_search

ONNXDET_API std::vector<double> unshared_bounds(const Model& first, const Model& second) {
  const std::vector<double> a = threshold_search::bounds_in(first);
  const std::vector<double> b = threshold_search::bounds_in(second);
  std::vector<double> unshared;
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(unshared));
  return unshared;
}

ONNXDET_API Thresholds find_thresholds(const Model& first, const Model& second,
                                       std::span<const std::pair<ValueView, ValueView>> inputs) {
  using namespace threshold_search;
  Thresholds found;
  Follower in_first;
  Follower in_second;
  for (const auto& [a, b] : inputs) found[a.name()].resize(width_of(a));
  for (const auto& [a, b] : inputs) {
    in_first.start(a, found[a.name()]);
    in_second.start(b, found[a.name()]);
  }
  const Lookups ours = std::move(in_first).follow(first.graph());
  const Lookups theirs = std::move(in_second).follow(second.graph());
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (ours[i].second == theirs[i].second) continue;
    const std::vector<std::int64_t> worst = compare_tensors(ours[i].second, theirs[i].second, {0.0, 0.0}).worst_index;
    if (!worst.empty()) mark(Column{ours[i].first}, static_cast<double>(worst.front()));
  }
  for (const auto& [a, b] : inputs) {
    for (ColumnThresholds& column : found[a.name()]) {
      keep_distinct(column.all);
      keep_distinct(column.exact);
    }
  }
  return found;
}

}  // namespace onnxdet::inline v1::detail
