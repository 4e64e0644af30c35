#pragma once

#include "onnxdet/base/hash.hpp"
#include "onnxdet/ir/type_pool.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API TypeId TypePool::intern(const Type& type) {
  const Type& tensor = innermost(type);
  std::uint64_t hash = mix(static_cast<std::uint64_t>(type.kind()) << 8U, static_cast<std::uint64_t>(tensor.dtype()));
  if (tensor.shape().is_ranked()) {
    for (const Dim& dim : tensor.shape()) {
      hash = mix(hash, dim.is_static() ? static_cast<std::uint64_t>(dim.size()) : hash64(dim.expression()));
    }
  }
  const std::uint32_t found = index_.find(hash, [&](std::uint32_t i) { return *types_[TypeId{i}] == type; });
  if (found != HashIndex::missing) return TypeId{found};
  const TypeId id = types_.add(std::make_shared<const Type>(type));
  index_.insert(hash, index_of(id));
  return id;
}

}  // namespace onnxdet::inline v1::detail
