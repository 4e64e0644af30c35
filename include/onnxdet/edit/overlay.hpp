// A builder laid over the main graph of a model, or over one function.
//
// To the builder, a value of the model is an input or a weight, in whichever subgraph it really lies. So new nodes are
// checked, lowered and named as ever, in one flat graph. `graft` finishes that graph, and copies each of its nodes into
// the innermost graph of the model in which all its readers can see it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/builder/record/finish.hpp"
#include "onnxdet/edit/options.hpp"
#include "onnxdet/edit/source_types.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

/// A new value that an edit needs.
struct Demand {
  ValueId value;  ///< The builder's.
  GraphId reader;
  std::string stem;  ///< For its name, unless it takes over another.
  SourceLocation location;
};

/// What a graft added to the model, in the model's ids.
struct Graft {
  std::vector<ValueId> demanded;  ///< For each demand.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  HashSet<ValueId> named_exactly;  ///< The user chose their names, so they take over no other.
  /// Sorted, without the nodes of new subgraphs. Each has the line of an edit that needs it.
  std::vector<std::pair<NodeId, SourceLocation>> nodes;
  std::vector<SharedDefinition> operators;  ///< Those that were registered with the builder.
};

class Overlay {
 public:
  ONNXDET_API Overlay(const Model& model, GraphId root, const EditorOptions& options, SourceTypes& types);

  ONNXDET_API GraphBuilder& builder();
  ONNXDET_API std::size_t output_count() const;

  /// The builder's handle for a value of the model.
  ONNXDET_API Value import_value(ValueId original, const InputFacts& facts);
  /// The builder's id of a value that an edit is to use.
  ONNXDET_API ValueId accept(const Value& value);
  /// The value of the model that one of the builder's stands for; `none` for a new one.
  ValueId original_of(ValueId value) const {
    return originals_.contains(value) ? *originals_.find(value) : ValueId::none;
  }

  /// Adds to `editor` what the demands and the builder's outputs need, without listing the nodes. The order of the
  /// demands decides the names. The builder stays as it was.
  ONNXDET_API Graft graft(ModelEditor& editor, std::span<const Demand> demands, SourceLocation location);

 private:
  /// An error if the user has moved the builder away, or put another in its place.
  ONNXDET_API Recorder& own_recorder() const;
  ONNXDET_API Finished finish_patch(ModelEditor& editor, std::span<const Demand> demands);

  Model model_;
  GraphId root_;
  GraphBuilder builder_;
  BuilderId builder_id_;
  HashMap<ValueId, ValueId> imported_;
  HashMap<ValueId, ValueId> originals_;
  std::size_t original_inputs_ = 0;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/overlay.ipp"
#endif
