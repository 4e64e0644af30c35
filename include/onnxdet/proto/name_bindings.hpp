// Which value each name stands for while a graph and its subgraphs are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/base/hash_index.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class NameBindings {
 public:
  /// `none` if the name is not bound.
  ValueId operator[](std::string_view name) const {
    const std::uint32_t found = find(name, hash64(name));
    return found == HashIndex::missing ? ValueId::none : bindings_[found].value;
  }

  /// Hides what the name stood for, until a `restore`.
  void bind(Name name, ValueId value) {
    const std::uint64_t hash = hash64(name);
    std::uint32_t found = find(name, hash);
    if (found == HashIndex::missing) {
      found = static_cast<std::uint32_t>(bindings_.size());
      bindings_.push_back({name, ValueId::none});
      index_.insert(hash, found);
    }
    hidden_.push_back({found, std::exchange(bindings_[found].value, value)});
  }

  std::size_t mark() const { return hidden_.size(); }

  /// Takes back every `bind` since the mark.
  void restore(std::size_t mark) {
    for (; hidden_.size() > mark; hidden_.pop_back()) bindings_[hidden_.back().binding].value = hidden_.back().value;
  }

 private:
  struct Binding {
    Name name;
    ValueId value;
  };
  struct Hidden {
    std::uint32_t binding;
    ValueId value;
  };

  std::uint32_t find(std::string_view name, std::uint64_t hash) const {
    return index_.find(hash, [&](std::uint32_t i) { return bindings_[i].name.view() == name; });
  }

  std::vector<Binding> bindings_;
  std::vector<Hidden> hidden_;
  HashIndex index_;
};

}  // namespace onnxdet::inline v1::detail
