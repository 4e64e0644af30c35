#include "steps.hpp"

#include <numeric>

namespace pipeline {

using namespace onnxdet;

namespace {

Type column_type(DataType dtype, const Dim& width = 1) { return {dtype, {"N", width}}; }

/// Declares a variable and adds the node that produces it.
Value declare(GraphBuilder& g, std::string_view hint, const Type& type, const OperatorName& op,
              const ListView<Slot>& inputs, const ListView<Attribute>& attributes = {},
              SourceLocation location = SourceLocation::current()) {
  const Value variable = g.add_intermediate_variable(hint, type, location);
  g.add_node(op, inputs, {variable}, attributes, location);
  return variable;
}

std::vector<std::int64_t> keys_of(const std::vector<std::string>& vocabulary) {
  std::vector<std::int64_t> keys(vocabulary.size());
  std::iota(keys.begin(), keys.end(), 1);
  return keys;
}

Value key_from_index(GraphBuilder& g, Value index) {
  const Value one_based = declare(g, "one_based", index.type(), "Add", {index, g.value(1, index.dtype())});
  return declare(g, "key", {DataType::UInt32, index.shape()}, "Cast", {one_based}, {{"to", DataType::UInt32}});
}

Value score(GraphBuilder& g, const LinearModel& model, Value features) {
  const auto scope = g.scope("linear");
  return declare(g, "score", column_type(DataType::Float), "LinearRegressor", {features},
                 {{"coefficients", model.weights}, {"intercepts", {model.bias}}});
}

/// Each class's share of the summed probabilities. If they are all 0, so are the shares.
Value normalized_probabilities(GraphBuilder& g, Value scores) {
  const Type number = column_type(DataType::Float);
  const Value probabilities = declare(g, "probabilities", scores.type(), "Sigmoid", {scores});
  // The styles mix: `axes` is an attribute or an input, depending on the opset, and op:: knows which.
  const Value sum = op::ReduceSum(probabilities, {.axes = {1}}).hint("sum");
  const Value is_positive = declare(g, "is_positive", column_type(DataType::Bool), "Greater", {sum, g.constant(0.0F)});
  const Value divisor = declare(g, "divisor", number, "Where", {is_positive, sum, g.constant(1.0F)});
  return declare(g, "normalized", scores.type(), "Div", {probabilities, divisor});
}

}  // namespace

void ValueToKey::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("value_to_key");
  const Value text = column(columns, input);
  const Value wide =
      declare(g, "wide_key", {DataType::Int64, text.shape()}, "LabelEncoder", {text},
              {{"keys_strings", vocabulary}, {"values_int64s", keys_of(vocabulary)}, {"default_int64", 0}});
  const Value key = declare(g, "key", {DataType::UInt32, text.shape()}, "Cast", {wide}, {{"to", DataType::UInt32}});
  columns.insert_or_assign(output, key);
}

void KeyToValue::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("key_to_value");
  const Value key = column(columns, input);
  const Value wide = declare(g, "wide_key", {DataType::Int64, key.shape()}, "Cast", {key}, {{"to", DataType::Int64}});
  const Value text =
      declare(g, "value", {DataType::String, key.shape()}, "LabelEncoder", {wide},
              {{"keys_int64s", keys_of(vocabulary)}, {"values_strings", vocabulary}, {"default_string", ""}});
  columns.insert_or_assign(output, text);
}

void Concatenate::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("concatenate");
  std::vector<Value> parts;
  Dim width = 0;
  for (const std::string& name : inputs) {
    Value part = column(columns, name);
    if (part.dtype() != DataType::Float) {
      part = declare(g, name, {DataType::Float, part.shape()}, "Cast", {part}, {{"to", DataType::Float}});
    }
    parts.push_back(part);
    width = width + part.shape()[1];
  }
  columns.insert_or_assign(output,
                           declare(g, "joined", column_type(DataType::Float, width), "Concat", parts, {{"axis", 1}}));
}

void BinaryScorer::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("binary_scorer");
  const Value raw = score(g, model, column(columns, input));
  const Value above = declare(g, "above", column_type(DataType::Bool), "Greater", {raw, g.constant(threshold)});
  const Value index = declare(g, "index", column_type(DataType::Int64), "Cast", {above}, {{"to", DataType::Int64}});
  columns.insert_or_assign(output + "Score", raw);
  columns.insert_or_assign(output, key_from_index(g, index));
}

void OneVersusAll::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("one_versus_all");
  std::vector<Value> each;
  for (const LinearModel& model : models) each.push_back(score(g, model, column(columns, input)));
  Value scores = declare(g, "scores", column_type(DataType::Float, models.size()), "Concat", each, {{"axis", 1}});
  if (form == Form::Probabilities) scores = normalized_probabilities(g, scores);
  if (form == Form::Softmax) scores = declare(g, "softmax", scores.type(), "Softmax", {scores}, {{"axis", 1}});
  const Value best = declare(g, "best", column_type(DataType::Int64), "ArgMax", {scores}, {{"axis", 1}});
  columns.insert_or_assign(output + "Score", scores);
  columns.insert_or_assign(output, key_from_index(g, best));
}

void CustomMapping::operator()(GraphBuilder& g, Columns& columns) const {
  const auto scope = g.scope("custom_mapping");
  const Value source = column(columns, input);
  // Half the step converts before that turns out to be all. No output reaches it, so it leaves no trace.
  columns.insert_or_assign(output, declare(g, "magnitude", source.type(), "Abs", {source}));
  throw NotConvertible("it calls native code");
}

}  // namespace pipeline
