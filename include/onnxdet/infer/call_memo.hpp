// Remembers what calls of functions gave, so that equal calls are inferred once.
//
// Without it, a nest of functions that each call the next one twice would take exponential time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/known_value.hpp"

namespace onnxdet::inline v1::detail {

/// All that the results and findings of a call depend on.
struct CallKey {
  std::size_t function;
  std::vector<KnownValue> arguments;
  std::optional<std::vector<Attribute>> attributes;  ///< Nothing if they are not known.
  bool in_branch;
  bool in_dead_branch;

  friend bool operator==(const CallKey&, const CallKey&) = default;
};

struct CallResults {
  std::vector<KnownValue> values{};
  /// If the body had findings, the round of inference that reported them; otherwise 0.
  std::uint64_t reported_in = 0;
};

using CallMemo = HashMap<CallKey, CallResults>;

ONNXDET_API std::uint64_t hash_of(const CallKey& call);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/call_memo.ipp"
#endif
