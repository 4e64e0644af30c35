// Which value each name stands for while a graph and its subgraphs are read.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class NameBindings {
 public:
  /// `none` if the name is not bound.
  ValueId operator[](std::string_view name) const {
    const ValueId* bound = bindings_.find(name);
    return bound != nullptr ? *bound : ValueId::none;
  }

  /// Hides what the name stood for, until a `restore`.
  void bind(Name name, ValueId value) {
    ValueId& bound = bindings_.find_or_add(name.view(), [] { return ValueId::none; });
    hidden_.push_back({name, std::exchange(bound, value)});
  }

  std::size_t mark() const { return hidden_.size(); }

  /// Takes back every `bind` since the mark.
  void restore(std::size_t mark) {
    if (mark == 0) *this = NameBindings();  // This spares a large graph a lookup for each name.
    for (; hidden_.size() > mark; hidden_.pop_back()) bindings_[hidden_.back().name.view()] = hidden_.back().value;
  }

 private:
  struct Hidden {
    Name name;
    ValueId value;
  };

  HashMap<std::string_view, ValueId> bindings_;
  std::vector<Hidden> hidden_;
};

}  // namespace onnxdet::inline v1::detail
