// Adds nodes to a model that is being edited, for a transform whose nodes have one form at all the opsets that it
// takes.
#pragma once

#include <string_view>
#include <vector>

#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

/// What it adds is named "origin/role", and is listed by the editor's next `sort`.
class NodeWriter {
 public:
  NodeWriter(ModelEditor& editor, ValueId origin) : NodeWriter(editor, origin, editor.model().values[origin].graph) {}
  NodeWriter(ModelEditor& editor, ValueId origin, GraphId graph)
      : editor_(editor), stem_(editor.model().values[origin].name), graph_(graph) {}

  /// It has no definition yet.
  ValueId value(std::string_view role) const {
    return editor_.add_value(editor_.fresh_name(text({stem_.view(), "/", role})), nullptr);
  }
  ValueId constant(std::string_view role, const Tensor& tensor) const {
    const ValueId result = value(role);
    editor_.define_as_constant(result, graph_, tensor);
    return result;
  }
  ValueId node(std::string_view op, const std::vector<ValueId>& inputs,
               const std::vector<Attribute>& attributes = {}) const {
    const ValueId result = value(op);
    define(result, op, inputs, attributes);
    return result;
  }
  void define(ValueId output, std::string_view op, const std::vector<ValueId>& inputs,
              const std::vector<Attribute>& attributes = {}) const {
    editor_.add_node(graph_, editor_.intern_operator("", op), inputs, {&output, 1}, attributes);
  }

 private:
  ModelEditor& editor_;
  Name stem_;
  GraphId graph_;
};

}  // namespace onnxdet::inline v1::detail
