// What every typed function and `GraphBuilder::call` hand to a builder.
//
// The work is done by a `RequestHandler`, which only the builder's constructor names. So a file that merely uses
// operators compiles neither the adapters nor the handling of literals.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "onnxdet/builder/calls/operand.hpp"
#include "onnxdet/builder/record/operator_name.hpp"
#include "onnxdet/infer/operator_library.hpp"

namespace onnxdet::inline v1::detail {

struct NamedSetting {
  const char* name;
  const Argument& setting;
};

/// A call of an operator's newest version. It only borrows, so it lives within one expression.
struct Request {
  SourceLocation location;
  OperatorRef op;
  std::initializer_list<const Operand*> operands{};
  std::initializer_list<NamedSetting> settings{};
  std::optional<std::size_t> output_count{};  ///< By default, what the inputs and attributes imply.
  std::span<const Operand> more_operands{};
  Recorder* recorder = nullptr;  ///< By default, that of the first value among the operands.
  std::span<const Attribute> attributes{};
  const OperatorLibrary* library = nullptr;  ///< Holds the operator, if it is not ONNX's and need not be registered.

  std::size_t operand_count() const { return operands.size() + more_operands.size(); }
  const Operand& operand(std::size_t index) const {
    return index < operands.size() ? *operands.begin()[index] : more_operands[index - operands.size()];
  }
};

/// The ways into a `RequestHandler`. Not virtual functions: GCC guesses the target of a virtual call, and would then
/// compile it, with every rule and adapter behind it, in each file that uses an operator.
struct RequestEntry {
  /// Returns the first output, and appends all of them to `outputs` unless that is null.
  ValueId (*call)(RequestEntry& self, const Request& request, Values* outputs);
  /// An operand on its own. A literal gets `dtype`, or else its default.
  ValueId (*value_of)(RequestEntry& self, const Operand& operand, std::optional<DataType> dtype,
                      SourceLocation location);
};

ONNXDET_API Recorder& recorder_for(const Request& request);
ONNXDET_API Value call_for_value(const Request& request);
ONNXDET_API Values call_for_values(const Request& request);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/calls/request.ipp"
#endif
