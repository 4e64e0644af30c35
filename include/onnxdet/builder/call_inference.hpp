// Gives the calls of a builder's functions their types, by inference through the bodies.
//
// Each body is inferred apart, and sees the functions that it calls as operators whose rule leads back here. What a
// call gave is remembered, so a function that many others call is inferred once for each distinct list of arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/record/function_definition.hpp"
#include "onnxdet/infer/call_memo.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/target.hpp"

namespace onnxdet::inline v1::detail {

class CallInference {
 public:
  explicit CallInference(const Target& target) : target_(target) {}

  /// The rule of a call that the user makes: it checks the arguments too, and adds what the body's `refine`s state.
  ONNXDET_API void infer(const SharedFunction& function, InferenceContext& call);

 private:
  struct Known {
    SharedFunction function;  ///< Keeps its address from being used again.
    OperatorLibrary operators;
    std::size_t number;
    std::int64_t cost;         ///< Of one visit, in nodes.
    std::uint64_t round = 0;   ///< The last in which it was inferred,
    std::uint64_t visits = 0;  ///< and how often it was then.
  };
  struct Outcome {
    std::vector<OutputFacts> results{};
    std::optional<Error> problem{};
  };

  ONNXDET_API std::vector<OutputFacts> through_body(const SharedFunction& function,
                                                    std::span<const InputFacts> arguments, const NodeFacts& call);
  ONNXDET_API Known& known(const SharedFunction& function);
  ONNXDET_API void spend_on(Known& body);
  ONNXDET_API void require_budget() const;

  Target target_;
  HashMap<std::uintptr_t, Known> functions_;  ///< By address.
  TypePool types_;
  HashMap<CallKey, Outcome> outcomes_;

  // A round is one call of the user's. A nest of calls with ever new shapes could make it take exponential time.
  std::uint64_t round_ = 0;
  std::uint64_t call_sites_ = 0;  ///< In the bodies that the round has met.
  std::int64_t nodes_left_ = 0;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/call_inference.ipp"
#endif
