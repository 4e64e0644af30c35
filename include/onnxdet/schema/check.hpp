// The check of one node against a signature.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail {

/// An error whose message begins by naming an operator, so that a caller need not name the same one again.
class OperatorError : public Error {
 public:
  /// `operator_name` must outlive the handling of the error.
  OperatorError(std::string_view operator_name, ErrorCode code, const std::string& message)
      : Error(code, message), operator_name_(operator_name) {}

  bool names(std::string_view name) const { return name == operator_name_; }

 private:
  std::string_view operator_name_;
};

/// Puts attributes in the form in which a builder writes them: by name, without absent ones, and with integers as
/// floats where `signature` (if there is one) wants floats.
ONNXDET_API void normalize_attributes(const Signature* signature, std::vector<Attribute>& attributes);

/// Nothing if `spec` is null, or has no default that is a number or a string.
ONNXDET_API std::optional<Attribute> default_of(const AttributeSpecView* spec);
/// Whether leaving the attribute out would say the same.
ONNXDET_API bool is_default(const Attribute& given, const AttributeSpecView& spec);

/// Says the same for `own`, another form of the signature `known`: it states the defaults that `own` requires, and
/// leaves out those that `own` has no attribute for. Returns whether it changed any.
ONNXDET_API bool fit_attributes(const Signature& known, const Signature& own, std::vector<Attribute>& attributes);

/// Names, kinds and required attributes.
ONNXDET_API void check_attributes(const Signature& signature, std::span<const Attribute> attributes);

/// "there is no attribute 'axs'; did you mean 'axis'?"
ONNXDET_API std::string describe_unknown_attribute(const Signature& signature, std::string_view name);

/// One input or output, as the check sees it.
struct SlotView {
  bool present = false;
  const Type* type = nullptr;  ///< Null if absent or not known.
};

/// Counts and holes of the inputs and outputs.
ONNXDET_API void check_arity(const Signature& signature, std::span<const SlotView> inputs,
                             std::span<const SlotView> outputs);

/// Type constraints and type variables, over the types that are known.
ONNXDET_API void check_types(const Signature& signature, std::span<const SlotView> inputs,
                             std::span<const SlotView> outputs);

/// "input 1 (B)"
ONNXDET_API std::string describe_slot(const char* side, std::span<const ParameterView> parameters, std::size_t index);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/schema/check.ipp"
#endif
