#pragma once

#include <cstdint>
#include <string>

#include "onnxdet/builder/record/labels.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API Labels::Labels(const Recorder& recorder, const FlatArray<Step>& steps) : recorder_(recorder) {
  if (recorder.shared.described.empty()) return;
  Table<NodeId, std::uint8_t> is_user(recorder.nodes.size(), 0);
  HashSet<GraphId> graphs;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::Node && !recorder.nodes[step.node()].is_shared) is_user[step.node()] = 1;
    if (step.kind == Step::Kind::EnterGraph) graphs.insert(step.graph());
  }
  const HashSet<Ticket> in_use = recorder.shared.tickets_in_use(is_user, graphs);

  for (const SharedValues::Described& said : recorder.shared.described) {
    Shared& label = said.value != ValueId::none ? values_[said.value] : nodes_[said.node];
    if (!in_use.contains(said.ticket)) continue;
    if (said.kind == Description::Kind::Doc) {
      label.notes.doc = said.text.view();
    } else if (said.kind == Description::Kind::Metadata) {
      if (label.keys.insert(said.key.view()))
        label.notes.metadata.push_back({std::string(said.key), std::string(said.text)});
    } else if (label.naming != Naming::Exact) {
      label.name = said.text;
      label.naming = said.kind == Description::Kind::Pin ? Naming::Exact : Naming::Hinted;
    }
  }
}

}  // namespace onnxdet::inline v1::detail
