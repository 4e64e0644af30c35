// Follows edits downstream: infers again each node that they reach, and mends the declarations that they outdate.
//
// A value whose type comes out as before keeps its declaration to the byte. Once the type of a node's input has
// changed, the sizes that the file declares for its outputs no longer count, even where inference has none to offer.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/edit/located.hpp"
#include "onnxdet/edit/source_types.hpp"
#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

class Reinference {
 public:
  /// Infers the source's part of `editor`, which must be as it was. New values may have been added.
  ONNXDET_API Reinference(ModelEditor& editor, const ModelData& source, const OperatorLibrary& operators,
                          SourceTypes& source_types);

  /// The node is new, or reads something else.
  ONNXDET_API void touch(NodeId node, SourceLocation location);
  /// The value is new, or is defined or declared anew.
  ONNXDET_API void touch(ValueId value, SourceLocation location);
  /// The user has stated its type, which so is never distrusted.
  ONNXDET_API void trust(ValueId value, SourceLocation location);
  /// A symbol in the value's declaration became a number, which makes no other declaration false.
  ONNXDET_API void narrow(ValueId value, SourceLocation location);
  /// One of the node's attributes or inputs was set.
  ONNXDET_API void note_change(NodeId node, SourceLocation location);
  ONNXDET_API void note_replacement(ValueId value, ValueId replacement, SourceLocation location);
  ONNXDET_API void note_split(ValueId value, ValueId old_definition, SourceLocation location);

  /// Once the editor is sorted. An error for the first node that is wrong now, and was not before.
  ONNXDET_API void run();

 private:
  struct Cause {
    SourceLocation location;
    bool only_narrows = false;
  };

  struct FunctionChange {
    std::optional<Cause> cause{};
    bool outdates_types = false;
  };

  ONNXDET_API const Type* before(ValueId value) const;
  ONNXDET_API bool reads_other_types(NodeId node) const;
  ONNXDET_API std::optional<Cause> cause_for(NodeId node);
  ONNXDET_API void set_aside(ValueId value, const Type* stand_in);
  ONNXDET_API void distrust_sizes(NodeId node);
  ONNXDET_API void infer(NodeId node, const Cause& cause);
  ONNXDET_API void check_reshape(NodeId node, const Cause& cause) const;
  ONNXDET_API void declare(ValueId value);

  ONNXDET_API FunctionChange follow_function(std::size_t function, int depth);
  ONNXDET_API void check_changed_functions() const;
  ONNXDET_API void forget_types_in(std::size_t function);

  ModelEditor& editor_;
  const ModelData& model_;
  const ModelData& source_;
  SourceTypes& source_types_;
  InferenceSettings settings_;
  ModelInference inference_;
  std::optional<FunctionIndex> callees_;
  Table<ValueId, const Type*> before_;  ///< As inferred in the source; for a new value, as its builder had it.
  HashSet<NodeId> faulty_before_;
  HashSet<ValueId> trusted_;
  HashMap<NodeId, Cause> node_causes_;
  HashMap<ValueId, Cause> value_causes_;
  HashMap<ValueId, const Type*> declarations_;  ///< Those that were set aside. Null for none.
  HashSet<ValueId> doubtful_;                   ///< Its sizes may have changed where nothing shows it.
  HashMap<std::size_t, FunctionChange> function_changes_;
  HashSet<std::size_t> untyped_functions_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/reinference.ipp"
#endif
