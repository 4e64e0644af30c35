// The exact names that a builder has given out: those of inputs, of outputs, and of whatever is pinned.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/record/journal.hpp"
#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

/// Why a name is wanted. A node's result may be pinned to a name and also be the output of that name, so those two are
/// a bit each; any other use takes both bits.
enum class NameRole : std::uint8_t { Pin = 1, Output = 2, Other = 3 };

class ExactNames {
 public:
  explicit ExactNames(Journal& journal) : journal_(journal) {}

  /// An error if the name is taken. `holder` matters only for the roles `Pin` and `Output`.
  ONNXDET_API void take(std::string_view name, NameRole role, ValueId holder = ValueId::none);

 private:
  struct Claim {
    ValueId holder = ValueId::none;
    unsigned roles = 0;  ///< 0 once a failed call has given the name back.
  };

  Journal& journal_;
  HashMap<std::string, Claim> claims_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/exact_names.ipp"
#endif
