// The steps around every transform, in one place so that none can forget one.
//
// Before: the target's operators join the given ones, and the source is repaired. After: the patterns that a runtime's
// optimizer gets wrong are mended, and a custom operator's subgraph declares its outer values again. Each `Model` on
// the way is verified in the builds that ask for that.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnxdet/ir/editor.hpp"
#include "onnxdet/lower/target.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1::detail {

struct TransformSettings {
  enum class Repair : std::uint8_t { Nothing, NamesAndImports, TypesToo };

  OperatorLibrary operators{};
  Target target{};
  Repair repair = Repair::TypesToo;
  /// The transform mends the optimizer's bugs itself, or changes no node.
  bool leaves_no_bugs = false;
};

/// What a transform is given.
struct TransformStep {
  const Model& source;  ///< Repaired.
  const OperatorLibrary& operators;
  std::vector<std::string>& notes;  ///< What a user of the result should know, a sentence each.
};

struct Transformed {
  Model model;
  std::vector<std::string> notes;
};

/// A bug of the optimizer that the source has too is left, since a transform promises only to make nothing worse.
ONNXDET_API Transformed run_transform(const Model& source, const TransformSettings& settings,
                                      const std::function<Model(const TransformStep&)>& transform);

/// Returns an editor in which the values that `training_info` names keep their names and definitions.
ONNXDET_API ModelEditor start_editing(const ModelData& source);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/frame.ipp"
#endif
