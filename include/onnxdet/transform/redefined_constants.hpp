// Names that a faulty graph defines twice, at least once as a constant.
//
// The library reads such a name as its last definition before the reader. onnxruntime loads the file too, but has all
// readers take the last constant. The two agree only where the definitions are equal.
#pragma once

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

struct RedefinedConstant {
  ValueId earlier;
  ValueId later;
  bool is_equal;
};

ONNXDET_API FlatArray<RedefinedConstant> find_redefined_constants(const ModelData& model);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/redefined_constants.ipp"
#endif
