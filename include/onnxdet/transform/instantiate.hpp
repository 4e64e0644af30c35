// Copies a function's body for one call, under new names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/ir/cloner.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

class Instantiator final : private Cloner {
 public:
  explicit Instantiator(ModelEditor& editor)
      : Cloner(editor.model(), editor), editor_(editor), model_(editor.model()) {}

  /// Erases `call`, and returns the nodes that do what it did. Calls among them are still calls.
  ONNXDET_API std::vector<NodeId> instantiate(NodeId call, const FunctionData& function);

  /// What the names of the latest call end in.
  std::string_view suffix() const { return suffix_; }

 private:
  ONNXDET_API Name clone_name(Name name) override;
  ONNXDET_API void clone_attributes(std::vector<Attribute>& attributes) override;
  ONNXDET_API Subgraph clone_subgraph(GraphId graph) override;
  ONNXDET_API void shorten_inputs(NodeId node);

  ModelEditor& editor_;
  const ModelData& model_;
  std::uint32_t calls_ = 0;
  const FunctionData* function_ = nullptr;
  std::vector<Attribute> call_attributes_;
  bool in_passed_graph_ = false;    ///< One that the call gave as an attribute. Its references are the caller's.
  std::uint64_t passed_nodes_ = 0;  ///< Copied from such graphs.
  std::string suffix_;
  std::string stem_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/instantiate.ipp"
#endif
