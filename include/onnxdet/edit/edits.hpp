// What an `Editor` has been told. Ids are those of the source model, and each edit keeps its line for messages.
//
// The maps are ordered by their keys, not by the calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "onnxdet/edit/located.hpp"
#include "onnxdet/edit/notes.hpp"
#include "onnxdet/edit/overlay.hpp"

namespace onnxdet::inline v1::detail {

template <class Change>
struct Edit {
  Change change;
  SourceLocation location;
};

/// A value in the builder of an `Overlay`.
struct NewValue {
  ValueId id;

  friend bool operator==(const NewValue&, const NewValue&) = default;
};

/// A value of the source (`none` for an absent input), a new one, or a constant.
using Replacement = std::variant<ValueId, NewValue, Tensor>;

struct Exposure {
  ValueId value;
  std::size_t built_before;  ///< How many outputs the builder had by then.
};

struct Edits {
  /// A doc string has no key.
  using NoteKey = std::tuple<Subject::Kind, std::uint32_t, std::optional<std::string>>;

  Edits(const Model& source, const EditorOptions& given)
      : model(source),
        options{operators_for(given.target, given.operators), given.target},
        types(source, options.operators) {}

  /// Whether an edit reaches the source's nodes or their types, and not just names and descriptions.
  bool changes_old_nodes() const {
    return !(replacements.empty() && node_inputs.empty() && attributes.empty() && value_types.empty() && dims.empty() &&
             exposures.empty() && removed_inputs.empty() && removed_outputs.empty());
  }

  Model model;
  EditorOptions options;  ///< With the operators of the target.
  SourceTypes types;
  std::map<GraphId, std::unique_ptr<Overlay>> overlays;  ///< By the main graph or a function's body.

  std::map<ValueId, Edit<Replacement>> replacements;
  std::map<std::tuple<NodeId, std::size_t>, Edit<Replacement>> node_inputs;
  std::map<std::tuple<NodeId, std::string>, Edit<Attribute>> attributes;  ///< An absent one is removed.
  std::map<ValueId, Edit<std::string>> value_names;
  std::map<NodeId, Edit<std::string>> node_names;
  std::map<ValueId, Edit<Type>> value_types;
  std::map<std::string, Edit<Dim>, std::less<>> dims;
  std::map<NoteKey, Edit<std::optional<std::string>>> notes;
  std::vector<Edit<Exposure>> exposures;
  std::map<ValueId, SourceLocation> removed_inputs;
  std::map<ValueId, SourceLocation> removed_outputs;
  std::optional<Edit<std::vector<std::string>>> input_order;
  std::optional<Edit<std::vector<std::string>>> output_order;
};

inline const ModelState& source_of(const Edits& edits) { return state_of(edits.model.graph()); }

}  // namespace onnxdet::inline v1::detail
