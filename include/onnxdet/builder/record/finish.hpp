// Turns what a builder recorded into a model: the one place where order and names are settled.
#pragma once

#include <span>
#include <string>

#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

struct FinishOptions {
  /// Names to avoid, beside those that the builder reserved.
  std::span<const std::string> reserved_names{};
  /// For a function's body, which can have no initializers: they become Constant nodes. The functions that it calls are
  /// left out.
  bool as_function = false;
  /// For an editor's builder, which may have nothing to add but inputs or descriptions.
  bool may_be_empty = false;
};

struct Finished {
  ModelData model;
  Table<ValueId, ValueId> values;  ///< From the builder's ids to the model's; `none` for a dropped value.
};

ONNXDET_API Finished finish(const Recorder& recorder, const FinishOptions& options = {});

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/finish.ipp"
#endif
