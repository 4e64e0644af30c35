// Keeps an edit from making a name mean another value.
//
// Edits work on ids, but a file has only names. A subgraph's own value captures the readers of an outer one of its
// name. And onnxruntime sorts a graph in its own way, so it may refuse a subgraph whose node reuses even a later outer
// name.
#pragma once

#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

struct NameChanges {
  const ModelData& source;
  HashSet<ValueId> chosen{};  ///< The values whose names the user gave.
  /// Whether nodes read other values than before, which can bring a harmless clash of the source to light.
  bool is_rewired = false;
};

/// Once the editor is sorted, renames each value of a subgraph that clashes with an outer one. An error if that value's
/// name must stay.
ONNXDET_API void resolve_name_clashes(ModelEditor& editor, const NameChanges& changes);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/name_clashes.ipp"
#endif
