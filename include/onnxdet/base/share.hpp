// `std::make_shared` for objects that are made rarely.
//
// That function compiles a control block, a class with virtual functions, for each type. Here all types have the same
// one, at the price of a second allocation.
#pragma once

#include <memory>
#include <utility>

namespace onnxdet::inline v1::detail {

template <class Object, class... Arguments>
std::shared_ptr<Object> share(Arguments&&... arguments) {
  static_assert(!requires(Object& object) { object.shared_from_this(); }, "that needs std::make_shared");
  void (*const destroy)(const void*) = [](const void* object) { delete static_cast<const Object*>(object); };
  auto* const object = new Object(std::forward<Arguments>(arguments)...);
  return {std::shared_ptr<const void>(static_cast<const void*>(object), destroy), object};
}

}  // namespace onnxdet::inline v1::detail
