// Changes a finished or loaded model, with a builder laid over it for whatever is new.
//
// An editor only collects edits, each in terms of the source model. `finish()` carries them out together, in an order
// that the model decides. So the order of the calls never reaches the bytes, and a change that takes several edits need
// not be sound in between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/edit/notes.hpp"
#include "onnxdet/edit/options.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {
namespace detail {

struct Edits;

}  // namespace detail

/// Collects changes to a model, which `finish()` carries out together. The source stays as it is.
///
/// To edit one thing twice, in two ways, is an error: the winner would depend on the order of the calls.
class Editor {
  using Location = SourceLocation;

 public:
  ONNXDET_API explicit Editor(const Model& model, const EditorOptions& options = {});
  Editor(Editor&&) noexcept = default;
  Editor& operator=(Editor&&) noexcept = default;

  // New nodes

  /// A value of the model as an operand for `op::` functions. It has the type that it has in the source; in a function,
  /// what all calls agree on. It stands for the value's replacement, if there is one, except within that replacement.
  ONNXDET_API Value operator[](const ValueView& value);
  /// The builder of the main graph and its subgraphs, for new weights, inputs, outputs and scopes. A new node goes into
  /// the innermost graph in which all that reads it can see it.
  ONNXDET_API GraphBuilder& builder();
  /// The builder of a function's body.
  ONNXDET_API GraphBuilder& builder(const FunctionView& function);

  // Values

  /// Every reader of `value` reads `replacement`, but for those that the replacement needs itself: so
  /// `replace(v, f(edit[v]))` inserts `f` after `v`. A new value takes over the name. What only the old value needed
  /// goes, and so does an input of the model that nothing reads any more.
  ONNXDET_API void replace(const ValueView& value, Value replacement, Location location = Location::current());
  ONNXDET_API void replace(const ValueView& value, const ValueView& replacement,
                           Location location = Location::current());
  ONNXDET_API void replace(const ValueView& value, const Tensor& replacement, Location location = Location::current());
  /// A subgraph's value of that name gets a suffix, unless you named it too.
  ONNXDET_API void rename(const ValueView& value, std::string_view name, Location location = Location::current());

  // Nodes

  /// Changes one reader alone. `absent` leaves an optional input out.
  ONNXDET_API void set_input(const NodeView& node, std::size_t index, Slot value,
                             Location location = Location::current());
  ONNXDET_API void set_input(const NodeView& node, std::size_t index, const ValueView& value,
                             Location location = Location::current());
  ONNXDET_API void set_input(const NodeView& node, std::size_t index, const Tensor& value,
                             Location location = Location::current());
  /// Adds or changes an attribute that holds no graph.
  ONNXDET_API void set_attribute(const NodeView& node, const Attribute& attribute,
                                 Location location = Location::current());
  /// An error if the node does not have it.
  ONNXDET_API void remove_attribute(const NodeView& node, std::string_view name,
                                    Location location = Location::current());
  ONNXDET_API void rename(const NodeView& node, std::string_view name, Location location = Location::current());

  // The model's inputs and outputs. New ones, from here or from the builder, follow the old in the order of the calls.

  /// Makes a value of the main graph a further output, under its own name. It needs a rank: see `set_type`.
  ONNXDET_API void expose(const ValueView& value, Location location = Location::current());
  /// What only that output needed goes, but for inputs.
  ONNXDET_API void remove_output(const ValueView& output, Location location = Location::current());
  /// Nothing may read it in the end. One that has a default becomes that constant, if it is read.
  ONNXDET_API void remove_input(const ValueView& input, Location location = Location::current());
  /// By their names in the result. Those that are not named follow, as they were.
  ONNXDET_API void reorder_inputs(const ListView<std::string_view>& names, Location location = Location::current());
  ONNXDET_API void reorder_outputs(const ListView<std::string_view>& names, Location location = Location::current());

  // Types

  /// Fixes a symbol to a number or gives it another name, wherever the model declares it.
  ONNXDET_API void set_dim(std::string_view symbol, const Dim& size, Location location = Location::current());
  /// Gives an input of the model any other shape, be it narrower or wider. `finish()` refuses a model that has the old
  /// sizes built in, such as a batch of 1 in a Reshape to `[1,-1]`.
  ONNXDET_API void set_shape(const ValueView& input, const Shape& shape, Location location = Location::current());
  /// For an input of the model, another type. For any other value, what inference cannot know.
  ONNXDET_API void set_type(const ValueView& value, const Type& type, Location location = Location::current());

  // Descriptions of the model, or of a view of a graph, function, node or value. An empty doc string is none.

  ONNXDET_API void set_doc(const detail::Subject& subject, std::string_view doc,
                           Location location = Location::current());
  ONNXDET_API void set_metadata(const detail::Subject& subject, std::string_view key, std::string_view value,
                                Location location = Location::current());
  ONNXDET_API void remove_metadata(const detail::Subject& subject, std::string_view key,
                                   Location location = Location::current());

  // The result

  /// The model with all edits, and the types that they change inferred again. An edit that makes a node wrong is an
  /// error that gives the edit's line and names the node. The editor stays usable.
  ONNXDET_API Model finish(Location location = Location::current()) const;

  /// Not part of the stable interface.
  ONNXDET_API detail::Edits& edits() const;

 private:
  std::shared_ptr<detail::Edits> edits_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/edit/editor.ipp"
#endif
