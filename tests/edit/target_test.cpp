// An editor that knows the runtime.
#include "onnxdet/edit.hpp"
#include "onnxdet/onnxruntime.hpp"
#include "support/catch.hpp"

using namespace onnxdet;

TEST_CASE("new nodes suit the editor's target") {
  GraphBuilder g("g", {.opset = 17});
  g.add_output("y", op::Identity(g.add_input("x", {DataType::Int16, {4}})));
  const Model model = g.finish();
  const Target target = onnxruntime_cpu("1.26");
  const auto edited = [&](const Target& chosen) {
    Editor edit(model, {.target = chosen});
    edit.replace(model.value("y"), op::Relu(edit[model.value("x")]));
    return edit.finish();
  };
  CHECK(!check(edited({}), target).empty());
  CHECK(check(edited(target), target).empty());
}
