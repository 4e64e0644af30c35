#pragma once

#include <optional>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/constants.hpp"
#include "onnxdet/ir/walk.hpp"
#include "onnxdet/transform/redefined_constants.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API FlatArray<RedefinedConstant> find_redefined_constants(const ModelData& model) {
  FlatArray<RedefinedConstant> found;
  for (const GraphId root : roots_of(model)) {
    for (const GraphId graph : graphs_under(model, root)) {
      HashMap<std::string_view, ValueId> first;
      for (const ValueId value : values_of(model, graph)) {
        const ValueId earlier = first.find_or_add(model.values[value].name.view(), [&] { return value; });
        if (earlier == value) continue;
        const std::optional<Tensor> before = constant_of(model, earlier);
        const std::optional<Tensor> after = constant_of(model, value);
        if (before || after) found.push_back({earlier, value, before == after});
      }
    }
  }
  return found;
}

}  // namespace onnxdet::inline v1::detail
