// Each distinct type once, so that a value holds its type in four bytes and equal types have equal ids.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxdet/base/hash_index.hpp"
#include "onnxdet/core/type.hpp"
#include "onnxdet/ir/table.hpp"

namespace onnxdet::inline v1::detail {

enum class TypeId : std::uint32_t { none = 0xFFFFFFFF };

class TypePool {
 public:
  ONNXDET_API TypeId intern(const Type& type);

  /// The reference stays valid while the pool or a copy of it lives.
  const Type& operator[](TypeId id) const { return *types_[id]; }
  std::size_t size() const { return types_.size(); }

 private:
  Table<TypeId, std::shared_ptr<const Type>> types_;
  HashIndex index_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/type_pool.ipp"
#endif
