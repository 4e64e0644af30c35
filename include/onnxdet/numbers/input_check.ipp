#pragma once

#include "onnxdet/core/placeholder.hpp"
#include "onnxdet/numbers/input_check.hpp"
#include "onnxdet/print/view_text.hpp"

namespace onnxdet::inline v1::detail {
namespace input_checks {

struct Checker {
  std::string_view name;
  const Type& declared;
  SymbolSizes& sizes;

  [[noreturn]] void refuse(ErrorCode code, Piece given) const {
    fail(code, {"input ", quote(name), " is ", declared, ", but got ", given});
  }

  /// The elements of a sequence may differ in size, so there a symbol binds nothing.
  void check(const Type& type, const Datum& datum, bool binds_symbols) const {
    const auto require = [&](bool fits) { fits ? void() : refuse(ErrorCode::TypeMismatch, datum); };
    switch (type.kind()) {
      case TypeKind::Optional:
        if (datum.kind() != Datum::Kind::None) check(type.element(), datum, binds_symbols);
        break;
      case TypeKind::Sequence:
        require(datum.kind() == Datum::Kind::Sequence);
        for (const Datum& element : datum.elements()) check(type.element(), element, false);
        break;
      case TypeKind::Map:
        require(datum.kind() == Datum::Kind::Map && datum.keys().dtype() == type.key() && type.element().is_tensor() &&
                datum.values().dtype() == type.element().dtype());
        break;
      case TypeKind::Tensor:
      case TypeKind::SparseTensor: require(datum.is_tensor()); check_tensor(type, datum.tensor().type(), binds_symbols);
    }
  }

  void check_tensor(const Type& type, const Type& given, bool binds_symbols) const {
    if (given.dtype() != type.dtype()) refuse(ErrorCode::TypeMismatch, given);
    if (!type.shape().is_ranked()) return;
    if (given.shape().rank() != type.shape().rank()) refuse(ErrorCode::ShapeMismatch, given);
    for (std::size_t axis = 0; axis < type.shape().rank(); ++axis) {
      const Dim& dim = type.shape()[axis];
      const std::int64_t size = given.shape()[axis].size();
      if (dim.is_static() && dim != size) refuse(ErrorCode::ShapeMismatch, given);
      if (!binds_symbols || is_placeholder(dim.expression())) continue;
      const SymbolSize& first =
          sizes.find_or_add(dim.expression(), [&] { return SymbolSize{size, std::string(name)}; });
      if (first.size != size) {
        refuse(ErrorCode::ShapeMismatch,
               text({given, ", while ", dim, " is ", first.size, " in ", quote(first.input)}));
      }
    }
  }
};

}  // namespace input_checks

ONNXDET_API ValueView input_named(const Model& model, std::string_view name) {
  const std::optional<ValueView> value = model.find_value(name);
  if (value && value->is_input() && value->graph() == model.graph()) return *value;
  const std::vector<ValueInfo> inputs = model.inputs();
  NearestWord nearest(name);
  for (const ValueInfo& input : inputs) nearest.consider(input.name);
  fail(ErrorCode::InvalidName, {"the model has no input ", quote(name), nearest.suggestion()});
}

ONNXDET_API bool is_required(const ValueView& input) {
  const std::optional<Type> type = input.type();
  return !input.default_value() && !(type && type->kind() == TypeKind::Optional);
}

ONNXDET_API SymbolSizes check_given_inputs(const Model& model, const NamedData& inputs) {
  SymbolSizes sizes;
  for (const auto& [name, datum] : inputs) {
    if (const std::optional<Type> type = input_named(model, name).type())
      input_checks::Checker{name, *type, sizes}.check(*type, datum, true);
  }
  return sizes;
}

ONNXDET_API void check_inputs(const Model& model, const NamedData& inputs) {
  check_given_inputs(model, inputs);
  for (const ValueView& input : model.graph().inputs()) {
    if (is_required(input) && inputs.find(input.name()) == nullptr)
      fail(ErrorCode::WrongArity, {"nothing is given for the input ", input});
  }
}

}  // namespace onnxdet::inline v1::detail
