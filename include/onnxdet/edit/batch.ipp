#pragma once

#include <utility>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/edit/batch.hpp"
#include "onnxdet/edit/batch_axes.hpp"

namespace onnxdet::inline v1 {
namespace detail::batches {

/// The first input that a caller must give, which has the batch.
inline ValueId leading_input(const TypedEditor& typed) {
  for (const ValueId input : fed_inputs(typed.model, typed.model.main)) {
    const Shape* shape = typed.shape(input);
    if (shape == nullptr || shape->rank() == 0 || typed.model.values[input].tensor != TensorId::none) continue;
    if ((*shape)[0].is_static() && (*shape)[0] != 0) return input;
    fail(ErrorCode::InvalidArgument, {"the first size of ", quote(typed.model.values[input].name), " is ", (*shape)[0],
                                      ", so no batch size is built in"});
  }
  fail(ErrorCode::InvalidArgument, {"the model has no input with an axis for a batch"});
}

inline Model with_batch(const TransformStep& step, const Model& source, const Dim& size, bool stays_in_front) {
  TypedEditor typed(source, step.operators);
  const ModelData& model = typed.model;
  BatchAxes batch(typed, leading_input(typed));
  batch.stays_in_front = stays_in_front && batch.old_size == 1;
  for (const ValueId input : fed_inputs(model, model.main)) {
    const Shape* shape = typed.shape(input);
    if (shape == nullptr || model.values[input].tensor != TensorId::none) continue;
    if (size.is_symbolic() && has_item(*shape, size))
      fail(ErrorCode::InvalidArgument, {"the symbol ", quote(size.expression()), " already stands for a size of ",
                                        quote(model.values[input].name)});
    if (shape->rank() > 0 && (*shape)[0] == batch.old_size) batch.axes.insert(input, 0);
  }
  for (const NodeId node : typed.nodes) {
    if (model.nodes[node].graph == model.main) follow_batch(batch, node);
  }
  for (const auto& [value, axis] : batch.axes) {
    const Type* declared = model.type_of(value);
    if (declared == nullptr || !declared->is_tensor() || !declared->shape().is_ranked()) continue;
    std::vector<Dim> sizes = typed.shape(value) != nullptr ? typed.shape(value)->dims() : declared->shape().dims();
    if (axis >= sizes.size())
      fail(ErrorCode::ShapeMismatch,
           {quote(model.values[value].name), " is declared as ", *declared, ", with no axis for the batch"});
    sizes[axis] = sizes[axis] / batch.old_size * size;
    const Type type(declared->dtype(), std::move(sizes));
    typed.editor.retype(value, &type);
  }
  for (const ValueId output : model.graphs[model.main].outputs) {
    const std::size_t* axis = batch.axes.find(output);
    if (axis != nullptr && typed.shape(output) != nullptr && (*typed.shape(output))[*axis] != batch.old_size)
      step.notes.push_back(text({"the output ", quote(model.values[output].name),
                                 " has no axis for the batch, so its rows follow each other in axis ", *axis}));
    if (axis == nullptr)
      step.notes.push_back(
          text({"the output ", quote(model.values[output].name), " does not depend on the rows, and stays as it was"}));
  }
  for (const ValueId value : values_of(model, model.main)) {
    if (model.values[value].kind == ValueKind::Initializer) typed.editor.erase_if_unused(value);
  }
  return std::move(typed).finish();
}

/// Once [1, S, D] has become [S, D], nothing shows whether the batch belongs to S or before it. Both readings compute
/// each row rightly, so the second is tried if the first leads to a node that would mix them.
inline Model with_batch(const TransformStep& step, const Dim& size) {
  const Model source = inferable_source(step);
  try {
    return with_batch(step, source, size, false);
  } catch (const Error& refusal) {
    if (refusal.code() != ErrorCode::ShapeMismatch) throw;
    return with_batch(step, source, size, true);
  }
}

}  // namespace detail::batches

ONNXDET_API BatchResult set_batch(const Model& model, const Dim& batch, const EditorOptions& options) {
  using namespace detail;
  if (batch == 0) fail(ErrorCode::InvalidArgument, {"a batch cannot have the size 0"});
  Transformed done = run_transform(model, {options.operators, options.target},
                                   [&](const TransformStep& step) { return batches::with_batch(step, batch); });
  return {done.model, std::move(done.notes)};
}

}  // namespace onnxdet::inline v1
