// Copies nodes, graphs and functions, within one model or from one to another.
//
// A cloner keeps a mapping from the source's values to the copies. Map a value beforehand, and the copies read or
// produce what you gave. A value that is never mapped or defined stays itself within one model, which is how a copied
// subgraph goes on reading outer values. Override a hook to rename, or to bind attributes, on the way.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "onnxdet/ir/model_data.hpp"

namespace onnxdet::inline v1::detail {

class ModelEditor;

class Cloner {
 public:
  /// Into a model that is being made.
  Cloner(const ModelData& from, ModelData& to) : from_(from), to_(to) {}
  /// Into one that is being edited, which may be `from`.
  ONNXDET_API Cloner(const ModelData& from, ModelEditor& to);
  virtual ~Cloner() = default;

  ONNXDET_API void map(ValueId from, ValueId to);
  bool is_mapped(ValueId value) const { return index_of(value) < mappings_.size() && mappings_[value].round == round_; }
  /// What the copies read in place of `value`.
  ONNXDET_API ValueId mapped(ValueId value, GraphId reader = GraphId::none);
  /// Forgets every mapping, in constant time.
  void start_over() { ++round_; }

  /// Copies a value that no node defines, such as an initializer. The caller lists it.
  ONNXDET_API ValueId clone(ValueId value, GraphId graph);
  /// The copies belong to `graph`, and the caller lists them. `nodes` need not be sorted.
  ONNXDET_API std::vector<NodeId> clone(std::vector<NodeId> nodes, GraphId graph);
  ONNXDET_API GraphId clone(GraphId graph);
  ONNXDET_API FunctionData clone(FunctionData function);
  ONNXDET_API OperatorId clone(OperatorId op);

 protected:
  /// For a value or a node. Names are asked for in the order in which a file has them, but outputs first.
  virtual Name clone_name(Name name) { return &from_ == &to_ ? name : to_.text.store(name); }
  virtual NotesId clone_notes(NotesId notes) {
    return notes == NotesId::none ? notes : to_.notes.add(from_.notes[notes]);
  }
  virtual Subgraph clone_subgraph(GraphId graph) { return {clone(graph), nullptr}; }
  /// Turns a node's attributes into those of its copy.
  virtual void clone_attributes(std::vector<Attribute>& attributes) {
    for (Attribute& attribute : attributes) clone_subgraphs(attribute);
  }
  /// Asked once for each operator, and only between two models.
  virtual OperatorId clone_operator(const OperatorData& op) {
    return to_.intern_operator(op.domain, op.name, op.overload);
  }

  ONNXDET_API void clone_subgraphs(Attribute& attribute);

 private:
  struct Mapping {
    ValueId to = ValueId::none;
    std::uint32_t round = 0;
  };

  ONNXDET_API TypeId clone(TypeId type);

  const ModelData& from_;
  ModelData& to_;
  Table<ValueId, Mapping> mappings_;
  Table<OperatorId, OperatorId> operators_;
  Table<TypeId, TypeId> types_;
  std::uint32_t round_ = 1;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/ir/cloner.ipp"
#endif
