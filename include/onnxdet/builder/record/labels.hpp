// What a finished model says of each value and node: its hint or exact name, its doc string and its metadata.
//
// That is what the builder recorded, but for a shared value or node. It has only what was said of it through handles
// that the model uses: see shared_values.hpp.
#pragma once

#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/builder/record/recorder.hpp"
#include "onnxdet/ir/walk.hpp"

namespace onnxdet::inline v1::detail {

struct Label {
  Name name{};
  Naming naming = Naming::Default;
  const Notes* notes = nullptr;
};

class Labels {
 public:
  /// `steps` is the walk over all that the model holds.
  ONNXDET_API Labels(const Recorder& recorder, const FlatArray<Step>& steps);

  Label of(ValueId id) const { return of(id, recorder_.model.values[id], recorder_.values[id], values_); }
  Label of(NodeId id) const { return of(id, recorder_.model.nodes[id], recorder_.nodes[id], nodes_); }

 private:
  struct Shared {
    Name name{};
    Naming naming = Naming::Default;
    Notes notes{};
    HashSet<std::string_view> keys{};
  };

  template <class Id, class Data, class Record>
  Label of(Id id, const Data& data, const Record& record, const HashMap<Id, Shared>& all_shared) const {
    if (const Shared* shared = record.is_shared ? all_shared.find(id) : nullptr)
      return {record.naming == Naming::Literal ? data.name : shared->name, shared->naming, &shared->notes};
    return {data.name, record.naming, data.notes != NotesId::none ? &recorder_.model.notes[data.notes] : nullptr};
  }

  const Recorder& recorder_;
  HashMap<ValueId, Shared> values_;
  HashMap<NodeId, Shared> nodes_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/labels.ipp"
#endif
