// Cuts a part out of a model.
#pragma once

#include <string_view>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// The part that computes `outputs` from `inputs`, which are values of the main graph. It keeps its names, weights,
/// docs and metadata, and the functions that it calls.
///
/// An input that the part does not need is dropped. An input of the model that it needs and is not given stays if it
/// has a default, and is otherwise an error that names it. So is a new input or output of unknown rank.
ONNXDET_API Model extract(const Model& model, const ListView<std::string_view>& inputs,
                          const ListView<std::string_view>& outputs, const OperatorLibrary& operators = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/extract.ipp"
#endif
