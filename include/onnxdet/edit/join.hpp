// Makes one model of two, of which the second reads what the first gives.
#pragma once

#include <string>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/edit/options.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// What feeds one input of the second model.
struct Connection {
  std::string from;  ///< An output of the first model, or one of its inputs, which the two then share.
  std::string to;
};

/// The result has the first model's inputs and the second's other inputs, and then the first's other outputs and the
/// second's outputs. It is at the higher of their opsets, with its functions inlined, and has the metadata of both.
ONNXDET_API Model join(const Model& first, const Model& second, const ListView<Connection>& connections,
                       const EditorOptions& options = {});

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/join.ipp"
#endif
