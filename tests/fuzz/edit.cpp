// An editor with no edit keeps the bytes. With edits, and with a cut, a sound model stays sound or is refused.
#include "onnxdet/edit.hpp"

#include <random>

#include "fuzzing.hpp"

namespace {

using namespace onnxdet;

void make_an_edit(Editor& edit, const std::vector<NodeView>& nodes, std::mt19937& random) {
  const NodeView& node = nodes[random() % nodes.size()];
  const ValueView value = random() % 2 == 0 ? node.output(0) : node.input(0);
  const ValueView other = nodes[random() % nodes.size()].output(0);
  switch (random() % 10) {
    case 0: return edit.replace(value, op::Identity(edit[value]));
    case 1: return edit.replace(value, op::Add(edit[value], edit[other]));
    case 2: return edit.replace(value, other);
    case 3: return edit.replace(value, Tensor::scalar(1.0F));
    case 4: return edit.set_input(node, random() % 3, edit[other]);
    case 5: return edit.rename(value, other.name());
    case 6: return edit.expose(value);
    case 7: return edit.remove_output(value);
    case 8: return edit.set_input(node, random() % 3, Tensor::scalar(1.0F));
    default: return edit.set_shape(value, {"N", 2});
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto model = fuzzing::model_in(data, size);
  const auto bytes = model ? fuzzing::unless_refused([&] { return model->serialize(); }) : std::nullopt;
  if (!bytes) return 0;
  Editor edit(*model);
  fuzzing::require(edit.finish().serialize() == *bytes, "no edit, the same bytes");
  const auto nodes = fuzzing::unless_refused([&] { return model->nodes(); });
  if (!nodes || nodes->empty()) return 0;

  const bool is_sound = !fuzzing::fault_of(*model) && !fuzzing::has_a_faulty_body(*model);
  std::mt19937 random(static_cast<std::uint32_t>(model->digest().low));
  for (int i = 0; i < 3; ++i) {
    const auto edited = fuzzing::unless_refused([&] {
      make_an_edit(edit, *nodes, random);
      return edit.finish();
    });
    if (edited && is_sound) fuzzing::require_sound(*edited, "editing adds no fault");
  }
  const auto part = fuzzing::unless_refused([&] {
    std::vector<std::string> inputs{(*nodes)[random() % nodes->size()].output(0).name()};
    for (const ValueInfo& input : model->inputs()) inputs.push_back(input.name);
    return extract(*model, inputs, {(*nodes)[random() % nodes->size()].output(0).name()});
  });
  if (part && is_sound) fuzzing::require_sound(*part, "cutting adds no fault");
  return 0;
}
