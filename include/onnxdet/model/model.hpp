// A finished or loaded model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/io/save.hpp"
#include "onnxdet/model/views.hpp"

namespace onnxdet::inline v1 {

class Value;

/// An input or output of a model.
struct ValueInfo {
  std::string name;
  std::optional<Type> type;  ///< Only a loaded model can lack one.
};

namespace detail {

/// Ties a model to the builder that finished it.
struct Origin {
  const void* slot = nullptr;  ///< With `generation`, the builder's `BuilderId`.
  std::size_t generation = 0;
  Table<ValueId, ValueId> values;  ///< From the builder's ids to the model's; `none` for a dropped value.
};

}  // namespace detail

/// A finished or loaded model. It is immutable, cheap to copy, and independent of its builder.
class Model {
 public:
  /// Not part of the stable interface.
  ONNXDET_API explicit Model(detail::ModelData data, std::shared_ptr<const detail::Origin> origin = nullptr);
  /// Not part of the stable interface.
  ONNXDET_API const detail::ModelData& data() const;
  // There are no move operations, so that a model which was moved from is as it was.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;

  /// The bytes of the `.onnx` file, with all data inline.
  ONNXDET_API std::string serialize() const;
  /// Writes through a temporary file, so that `path` never holds half a model.
  ONNXDET_API void save(const std::filesystem::path& path, const SaveOptions& options = {}) const;
  /// XXH3-128 of the bytes that `serialize()` gives, computed without holding them.
  ONNXDET_API Digest digest() const;

  /// The name that a value of the builder got. An error if no output needed it.
  ONNXDET_API std::string name_of(Value value) const;
  /// Whether a value of the builder is in the model.
  ONNXDET_API bool contains(Value value) const;

  /// The main graph's.
  ONNXDET_API std::string name() const;
  /// Those that a caller feeds, with or without a default.
  ONNXDET_API std::vector<ValueInfo> inputs() const;
  ONNXDET_API std::vector<ValueInfo> outputs() const;
  /// Of a value in the main graph or a subgraph. Nothing if it is untyped or not there.
  ONNXDET_API std::optional<Type> type_of(std::string_view value_name) const;
  /// In the main graph and its subgraphs.
  ONNXDET_API std::size_t node_count() const;

  /// The main graph.
  ONNXDET_API GraphView graph() const;
  /// Those that the model defines.
  ONNXDET_API std::vector<FunctionView> functions() const;
  /// Those of the main graph and its subgraphs, sorted, and then those of each function.
  ONNXDET_API std::vector<NodeView> nodes() const;
  /// The same, of one operator: see `NodeView::is`.
  ONNXDET_API std::vector<NodeView> nodes(std::string_view op,
                                          std::optional<std::string_view> domain = std::nullopt) const;
  /// By name, in the main graph or a subgraph. An error that suggests the nearest name if there is none.
  ValueView value(std::string_view value_name) const { return graph().value(value_name); }
  /// Like `value`, for a node.
  NodeView node(std::string_view node_name) const { return graph().node(node_name); }
  /// Like `value`, but nothing if there is none.
  std::optional<ValueView> find_value(std::string_view value_name) const { return graph().find_value(value_name); }
  std::optional<NodeView> find_node(std::string_view node_name) const { return graph().find_node(node_name); }

  std::int64_t ir_version() const { return data().ir_version; }
  /// The domains that it imports, with their versions.
  SharedSpan<OpsetImport> imports() const { return {data().imports, state_}; }
  /// The version of a domain. Nothing if it is not imported.
  ONNXDET_API std::optional<int> opset(std::string_view domain = "") const;
  std::vector<MetadataEntry> metadata() const { return data().notes_at(data().model_notes).metadata; }
  std::string doc() const { return data().notes_at(data().model_notes).doc; }
  std::string producer_name() const { return data().producer_name; }
  std::string producer_version() const { return data().producer_version; }
  /// The model's own `domain` and `model_version`.
  std::string domain() const { return data().domain; }
  std::int64_t model_version() const { return data().model_version; }

 private:
  detail::SharedModel state_;
  std::shared_ptr<const detail::Origin> origin_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/model/model.ipp"
#endif
