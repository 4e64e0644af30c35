// Copies a function's body for one call, under new names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/ir/model_data.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

class Instantiator {
 public:
  /// New names avoid every name that `model` has.
  ONNXDET_API explicit Instantiator(ModelData& model);

  /// The nodes that do what `call` does, in its graph. Calls among them are still calls.
  ONNXDET_API std::vector<NodeId> instantiate(NodeId call, const FunctionData& function);

  /// `name` with the suffix of the latest call, made unique.
  ONNXDET_API Name new_name(std::string_view name);

 private:
  struct Mapping {
    ValueId to = ValueId::none;
    std::uint32_t call = 0;  ///< The mapping holds during this call only, so nothing needs clearing.
  };

  bool is_mapped(ValueId value) const { return index_of(value) < mappings_.size() && mappings_[value].call == calls_; }
  ValueId mapped(ValueId value) const { return is_mapped(value) ? mappings_[value].to : value; }
  ONNXDET_API void map(ValueId from, ValueId to);
  ONNXDET_API ValueId copy_value(ValueId value, GraphId graph);
  ONNXDET_API NotesId copy_notes(NotesId notes);
  ONNXDET_API std::vector<NodeId> copy_nodes(GraphId from, GraphId to, bool binding);
  ONNXDET_API Attribute copy_attribute(const Attribute& attribute, bool binding);
  ONNXDET_API GraphId copy_graph(GraphId graph, bool binding);

  ModelData& model_;
  NameTable names_;
  Table<ValueId, Mapping> mappings_;
  std::uint32_t calls_ = 0;
  std::uint64_t passed_nodes_ = 0;  ///< Copied from graphs that calls gave as attributes.
  const FunctionData* function_ = nullptr;
  std::vector<Attribute> call_attributes_;
  std::string suffix_;
  std::string candidate_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/instantiate.ipp"
#endif
