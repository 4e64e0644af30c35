// A value's data, however the model stores it.
#pragma once

#include <optional>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// The numbers, strings or one tensor that an attribute holds. Nothing for other kinds and for a reference.
ONNXDET_API std::optional<Tensor> dense_value(const Attribute& attribute);

/// Whether it is a Constant node of one output and one attribute.
ONNXDET_API bool is_constant_node(const ModelData& model, NodeId node);

/// The dense tensor that a Constant node holds, in whichever attribute. Nothing for any other node.
ONNXDET_API std::optional<Tensor> constant_of(const ModelData& model, NodeId node);

/// The data of a dense initializer or of such a node's output. An input's default is no constant.
ONNXDET_API std::optional<Tensor> constant_of(const ModelData& model, ValueId value);

/// The data of a sparse initializer or of a sparse Constant; null for any other value.
ONNXDET_API const SparseTensor* sparse_constant_of(const ModelData& model, ValueId value);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/constants.ipp"
#endif
