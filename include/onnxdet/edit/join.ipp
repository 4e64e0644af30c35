#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/builder/embed.hpp"
#include "onnxdet/edit/join.hpp"

namespace onnxdet::inline v1 {
namespace detail::joining {

inline std::vector<std::string> names_of(const std::vector<ValueInfo>& values) {
  std::vector<std::string> names;
  for (const ValueInfo& value : values) names.push_back(value.name);
  return names;
}

inline void require_among(const std::vector<std::string>& names, const std::string& name, const char* what) {
  if (has_item(names, name)) return;
  NearestWord nearest(name);
  for (const std::string& known : names) nearest.consider(known);
  fail(ErrorCode::InvalidName, {quote(name), " is no ", what, nearest.suggestion()});
}

class Joiner {
 public:
  Joiner(const Model& first, const Model& second, const EditorOptions& options)
      : builder_(first.name().empty() ? "joined" : first.name(),
                 {.opset = std::max({first.opset().value_or(0), second.opset().value_or(0), oldest_opset}),
                  .target = options.target}) {
    const int ml = std::max(first.opset("ai.onnx.ml").value_or(0), second.opset("ai.onnx.ml").value_or(0));
    if (ml > 0) builder_.import_domain("ai.onnx.ml", ml);
    builder_.register_operators(options.operators);
    std::vector<MetadataEntry> metadata = second.metadata();
    for (const MetadataEntry& entry : first.metadata()) metadata.push_back(entry);
    HashSet<std::string> keys;
    for (const MetadataEntry& entry : metadata) {
      if (keys.insert(entry.key)) builder_.set_metadata(entry.key, entry.value);
    }
  }

  Model run(const Model& first, const Model& second, std::span<const Connection> connections) {
    std::vector<Slot> inputs;
    for (const ValueView& input : first.graph().inputs()) inputs.emplace_back(add_input(input));
    const Values results = embed(builder_, "first", first, inputs, {"the first model", 0});
    const std::vector<std::string> outputs = names_of(first.outputs());
    HashMap<std::string, Value> sources = inputs_;
    for (std::size_t i = 0; i < outputs.size(); ++i) sources.insert(outputs[i], results[i]);

    HashMap<std::string, Value> fed;
    HashSet<std::string> consumed;
    for (const Connection& connection : connections) {
      if (!sources.contains(connection.from))
        require_among(outputs, connection.from, "output or input of the first model");
      require_among(names_of(second.inputs()), connection.to, "input of the second model");
      if (!fed.insert(connection.to, *sources.find(connection.from)))
        fail(ErrorCode::InvalidArgument, {quote(connection.to), " is connected twice"});
      consumed.insert(connection.from);
    }
    inputs.clear();
    for (const ValueView& input : second.graph().inputs())
      inputs.emplace_back(fed.contains(input.name()) ? *fed.find(input.name()) : add_input(input));
    const Values ends = embed(builder_, "second", second, inputs, {"the second model", 0});
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!consumed.contains(outputs[i])) add_output(outputs[i], results[i]);
    }
    for (std::size_t i = 0; i < ends.size(); ++i) add_output(second.outputs()[i].name, ends[i]);
    return builder_.finish();
  }

 private:
  Value add_input(const ValueView& input) {
    const std::string name = input.name();
    if (inputs_.contains(name))
      fail(ErrorCode::DuplicateName,
           {"both models have an input ", quote(name), "; connect it to itself if they share it, or else rename one"});
    const std::optional<Type> type = input.type();
    if (!type) fail(ErrorCode::TypeMismatch, {"the input ", quote(name), " has no type"});
    return inputs_.find_or_add(name,
                               [&] { return builder_.add_input(name, *type, input.default_value(), {"join", 0}); });
  }

  void add_output(const std::string& name, Value value) {
    if (!outputs_.insert(name) || (inputs_.contains(name) && !inputs_.find(name)->is(value)))
      fail(ErrorCode::DuplicateName, {"both models have an input or output ", quote(name), "; rename one"});
    builder_.add_output(name, value, std::nullopt, {"join", 0});
  }

  GraphBuilder builder_;
  HashMap<std::string, Value> inputs_;
  HashSet<std::string> outputs_;
};

}  // namespace detail::joining

ONNXDET_API Model join(const Model& first, const Model& second, const ListView<Connection>& connections,
                       const EditorOptions& options) {
  return detail::joining::Joiner(first, second, options).run(first, second, connections);
}

}  // namespace onnxdet::inline v1
