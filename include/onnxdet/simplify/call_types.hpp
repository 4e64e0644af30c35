// What all calls of a function agree on: the element type, the rank and the fixed sizes of each value in its body.
//
// A body has no types of its own, and is simplified once for all its calls. What holds in each of them holds for it.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class CallTypes {
 public:
  /// The value's type in one call; null if it is absent or not known.
  void note(ValueId value, const Type* type) {
    std::optional<Type>& common = types_.find_or_add(value, [&] { return type ? std::optional(*type) : std::nullopt; });
    if (common && type != nullptr && same_but_for_shape(*common, *type)) {
      common = with_innermost_shape(*type, common_sizes(innermost(*common).shape(), innermost(*type).shape()));
    } else {
      common.reset();
    }
  }

  /// Some calls were not seen with all the types that they may have.
  void give_up() { is_complete_ = false; }

  /// Null if the calls do not agree even on the element type, or if there are none.
  const Type* find(ValueId value) const {
    const std::optional<Type>* common = is_complete_ ? types_.find(value) : nullptr;
    return common != nullptr && *common ? &**common : nullptr;
  }

 private:
  static Shape common_sizes(const Shape& a, const Shape& b) {
    if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
    std::vector<Dim> sizes = a.dims();
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (!sizes[axis].is_static() || sizes[axis] != b[axis]) sizes[axis] = Dim::unknown();
    }
    return sizes;
  }

  HashMap<ValueId, std::optional<Type>> types_;
  bool is_complete_ = true;
};

}  // namespace onnxdet::inline v1::detail
