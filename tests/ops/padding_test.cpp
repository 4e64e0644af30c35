#include "onnxdet/onnxdet.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

TEST_CASE("pad_same leaves room for the rounded-up count of windows") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {"N", 1, "H", 7}});
  const Value padded = pad_same(x, {3, 3}, {.strides = {2, 2}});
  const Value y = op::MaxPool(padded, {3, 3}, {.strides = {2, 2}});
  CHECK(y.shape() == Shape{"N", 1, (Dim("H") + 1) / 2, 4});
  g.add_output("padded", padded);
  CHECK(g.finish().node_count() == 9);
  CHECK(check(g.finish()).empty());
}

TEST_CASE("pad_same is one node where no size matters") {
  GraphBuilder g("g", {.opset = 7});
  const Value padded =
      pad_same(g.add_input("x", {DataType::Float, {1, 1, "H", 8}}), {3, 2}, {.dilations = {2, 2}, .strides = {1, 3}});
  CHECK(padded.shape() == Shape{1, 1, Dim("H") + 4, 9});
  g.add_output("padded", padded);
  CHECK(g.finish().node_count() == 1);
}

TEST_CASE("pad_same refuses what is no window") {
  GraphBuilder g("g");
  const Value x = g.add_input("x", {DataType::Float, {4, 4}});
  CHECK_REFUSED(pad_same(x, {3, 3, 3}), ShapeMismatch, "rank 3 or more");
  CHECK_REFUSED(pad_same(x, {3, 3}, {.strides = {2}}), InvalidArgument, "strides");
  CHECK_REFUSED(pad_same(x, {0}), InvalidArgument, "kernel");
}
