// What `float16` and `quantize` share: the ranges of a model's values, and the report.
#pragma once

#include <onnxdet/precision.hpp>
#include <string>
#include <vector>

#include "verb.hpp"

namespace onnxdet::cli {

class RangeArguments {
 public:
  /// The verb's own arguments, and then these.
  Arguments after(Arguments all);

  bool are_given() const { return !samples_.empty() || !named_inputs_.empty() || !file_.empty(); }
  /// Measures or reads them, and saves them if asked. Empty if there is nothing to take them from.
  ValueRanges ranges_of(const Model& model) const;

 private:
  std::vector<std::string> samples_;
  std::vector<std::string> named_inputs_;
  std::string file_;
  std::string save_to_;
};

/// `what` is "nodes in float16", say.
void print_report(const PrecisionResult& result, const char* what, const Output& output);

}  // namespace onnxdet::cli
