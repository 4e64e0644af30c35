// One model inside onnxruntime. Whatever the runtime refuses becomes an `Error`.
//
// This is all that the rest of the folder knows of the runtime, so the Python package has bodies of its own for it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/numbers/datum.hpp"
#include "onnxdet/run/options.hpp"

namespace onnxdet::inline v1::detail {

class Session {
 public:
  ONNXDET_API Session(const Model& model, const RuntimeOptions& options);

  /// The data of the model's outputs of these names. Many threads may call it at once.
  ONNXDET_API std::vector<Datum> run(const NamedData& inputs, std::span<const std::string> outputs) const;

  ONNXDET_API static std::string runtime_version();

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/run/session.ipp"
#endif
