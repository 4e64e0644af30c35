#include <cstdint>
#include <vector>

#include "onnxdet/edit.hpp"
#include "onnxdet/proto.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"
#include "text_proto.hpp"

using namespace onnxdet;

TEST_CASE("an edit that drops every external weight still cannot be saved over its source's data") {
  const testing::ScratchFolder folder;
  const auto filled = [](float value) { return Tensor::of(std::vector<float>(4096, value)); };
  GraphBuilder g("g");
  g.add_output("y", g.add_input("x", filled(0).type()) + g.add_initializer("w", filled(1)));
  g.finish().save(folder / "source.onnx", {.external_data = "weights.bin"});

  const Model source = load(folder / "source.onnx");
  Editor edit(source);
  edit.replace(source.value("w"), filled(2));
  for (const Model& result : {edit.finish(), canonicalize(edit.finish()).model}) {
    CHECK_THAT(testing::refusal([&] { result.save(folder / "other.onnx", {.external_data = "weights.bin"}); }),
               Catch::Contains("the data of the model that was loaded"));
  }
  CHECK(load(folder / "source.onnx").value("w").constant() == filled(1));
}

TEST_CASE("an edit that breaks a function is refused, even if nothing calls it") {
  onnx::ModelProto proto =
      proto_tests::model_of(proto_tests::info("input", "x", {"1"}) + proto_tests::info("output", "x", {"1"}));
  *proto.add_functions() = proto_tests::parse<onnx::FunctionProto>(
      "name: 'Flat' domain: 'local' input: ['a', 'sizes'] output: 'b' opset_import { version: 21 } "
      "node { op_type: 'Reshape' input: ['a', 'sizes'] output: 'b' }");
  const Model model = from_proto(proto);
  Editor edit(model);
  edit.replace(model.nodes("Reshape").at(0).input(1), Tensor::scalar(1.0F));
  CHECK_REFUSED(edit.finish(), TypeMismatch, "input 1 (shape) must be int64");
}

TEST_CASE("a false shape that shape code hid becomes no error through a cut or an edit") {
  using namespace proto_tests;
  const Model model =
      from_proto(model_of(info("input", "x", {"2", "3"}) + node("Shape", "x", "sizes") + node("Abs", "sizes", "same") +
                          "node { op_type: 'Reshape' input: ['x', 'same'] output: 'r' } " + node("Neg", "r", "n") +
                          node("Sin", "n", "y") + info("output", "y", {"5"})));
  REQUIRE(check(model).at(0).severity == Severity::Warning);
  CHECK(check(extract(model, {"r"}, {"y"})).empty());

  Editor edit(model);
  edit.replace(model.value("same"), Tensor::of<std::int64_t>({2, 3}));
  CHECK(check(edit.finish()).empty());
}

TEST_CASE("a value that takes a name does not inherit what the file wrongly declared under it") {
  using namespace proto_tests;
  const Model source =
      from_proto(model_of(node("Neg", "x", "y") + info("input", "x", {"3"}) + info("output", "y", {"3"}) +
                          info("value_info", "x", {"3", "5"}) + info("value_info", "gone", {"7"}, 7)));
  Editor edit(source);
  edit.replace(source.value("x"), Tensor::of({1.0F, 2.0F, 3.0F}));
  edit.rename(source.value("y"), "gone");
  CHECK(check(deserialize(edit.finish().serialize())).empty());
}
