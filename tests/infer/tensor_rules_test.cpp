// What the elementwise and tensor operators refuse, and what they claim. tests/oracle compares them with real runs.
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lone_node.hpp"
#include "onnxdet/infer/common.hpp"
#include "support/catch.hpp"

namespace {

using namespace lone_node;

Type whole(const Shape& shape) { return {DataType::Int64, shape}; }

/// A vector that shape code computed.
Input sizes(const std::vector<Dim>& elements) { return {whole({elements.size()}), elements}; }
Input scalar_size(const Dim& element) { return {whole({}), {element}}; }

}  // namespace

TEST_CASE("a vector where a scalar is wanted is refused") {
  CHECK(outcome("Clip", 21, {real({"N"}), real({1})}) ==
        "(ShapeMismatch: input 1 (min) must be a scalar, but has shape [1]) float[N]");
  CHECK(outcome("Clip", 21, {real({"N"}), std::nullopt, real({2})}) ==
        "ShapeMismatch: input 2 (max) must be a scalar, but has shape [2]");
  CHECK_THAT(outcome("Range", 21, {whole({}), whole({1, 1}), whole({})}), Catch::Contains("must be a scalar"));
  CHECK_THAT(outcome("CumSum", 21, {real({3}), longs({0})}), Catch::Contains("must be a scalar"));
  CHECK_THAT(outcome("Trilu", 21, {real({3, 3}), longs({0})}), Catch::Contains("must be a scalar"));
  CHECK_THAT(outcome("Pad", 21, {real({3}), longs({0, 0}), real({1})}), Catch::Contains("must be a scalar"));
}

TEST_CASE("no shape is claimed for a flag on which onnx and onnxruntime disagree") {
  const std::string nothing = to_string(real(Shape::unranked()));
  CHECK(outcome("ReduceSum", 21, {real({2, 3})}, {{"noop_with_empty_axes", 2}}) ==
        "(InvalidAttribute: attribute 'noop_with_empty_axes' must be 0 or 1, but is 2) " + nothing);
  CHECK(outcome("Reshape", 21, {real({3, 0}), longs({0, 3})}, {{"allowzero", 2}}) ==
        "(InvalidAttribute: attribute 'allowzero' must be 0 or 1, but is 2) " + nothing);
}

TEST_CASE("OneHot takes its depth as a scalar or as one element") {
  CHECK(outcome("OneHot", 21, {whole({"N"}), Tensor::scalar(5.0F), real({2})}) == "float[N,5]");
  CHECK(outcome("OneHot", 21, {whole({"N"}), longs({5}), real({2})}) == "float[N,5]");
  CHECK(outcome("OneHot", 21, {whole({"N"}), longs({5, 5}), real({2})}) ==
        "ShapeMismatch: input 1 (depth) must be a scalar or have shape [1], but has shape [2]");
}

TEST_CASE("an axis out of range is refused with the range") {
  const Type x = real({"N", 3});
  const std::string message = "ShapeMismatch: axis 2 is outside the range [-2, 1] of rank 2";
  for (const char* op : {"Softmax", "LogSoftmax", "Hardmax", "ArgMax", "ArgMin", "Concat", "Split", "Unique"}) {
    CHECK(outcome(op, 13, {x}, {{"axis", 2}}) == message);
  }
  for (const char* op : {"ReduceSum", "ReduceMean", "Squeeze"}) {
    CHECK(outcome(op, 11, {x}, {{"axes", {2}}}) == message);
    CHECK(outcome(op, 18, {x, longs({2})}) == message);
  }
  CHECK(outcome("Gather", 21, {x, whole({})}, {{"axis", 2}}) == message);
  CHECK(outcome("Slice", 21, {x, longs({0}), longs({1}), longs({2})}) == message);
  CHECK(outcome("Softmax", 21, {real({})}) == "ShapeMismatch: axis -1 is out of range: a scalar has no axes");

  const std::string of_result = "ShapeMismatch: axis 3 is outside the range [-3, 2] of rank 3";
  CHECK(outcome("Unsqueeze", 21, {x, longs({2})}) == "float[N,3,1]");
  CHECK(outcome("Unsqueeze", 21, {x, longs({3})}) == of_result);
  CHECK(outcome("OneHot", 21, {whole({"N", 3}), longs({5}), real({2})}, {{"axis", 3}}) == of_result);
  CHECK(outcome("Unsqueeze", 21, {x, longs({0, -4})}) == "ShapeMismatch: axes names axis 0 twice");
}

TEST_CASE("an unknown enum string is refused by the attribute's name") {
  CHECK(outcome("Pad", 21, {real({3}), longs({1, 1})}, {{"mode", "mirror"}}) ==
        "InvalidAttribute: attribute 'mode' must be 'constant', 'reflect', 'edge' or 'wrap', but is 'mirror'");
  CHECK_THAT(outcome("Pad", 18, {real({3}), longs({1, 1})}, {{"mode", "wrap"}}), Catch::Contains("needs opset 19"));
  CHECK_THAT(outcome("Gelu", 21, {real({3})}, {{"approximate", "erf"}}),
             Catch::StartsWith("InvalidAttribute: attribute 'approximate'"));
  CHECK_THAT(outcome("DepthToSpace", 21, {real({1, 4, 2, 2})}, {{"blocksize", 2}, {"mode", "dcr"}}),
             Catch::StartsWith("InvalidAttribute: attribute 'mode'"));
  CHECK_THAT(outcome("ScatterND", 21, {real({3}), whole({1, 1}), real({1})}, {{"reduction", "sum"}}),
             Catch::StartsWith("InvalidAttribute: attribute 'reduction'"));
  CHECK(outcome("Cast", 21, {real({3})}, {{"to", 99}}) ==
        "InvalidAttribute: attribute 'to' is 99, which names no element type");
}

TEST_CASE("shapes that do not fit are both shown") {
  const auto refuses = [](const std::string& result, const char* first, const char* second) {
    CHECK_THAT(result, Catch::Contains("ShapeMismatch") && Catch::Contains(first) && Catch::Contains(second));
  };
  refuses(outcome("Add", 21, {real({"N", 3}), real({4})}), "[N,3]", "[4]");
  refuses(outcome("Sum", 7, {real({2, 3}), real({2, 1})}), "[2,3]", "[2,1]");
  refuses(outcome("MatMul", 21, {real({"N", 3}), real({4, 2})}), "[N,3]", "[4,2]");
  refuses(outcome("Gemm", 21, {real({"N", 3}), real({3, 2}), real({3})}), "[3]", "[N,2]");
  refuses(outcome("PRelu", 21, {real({3}), real({2, 3})}), "[2,3]", "[3]");
  refuses(outcome("Concat", 21, {real({"N", 1}), real({"N", 2})}, {{"axis", 0}}), "[N,1]", "[N,2]");
  refuses(outcome("Reshape", 21, {real({2, 3}), longs({4, -1})}), "[2,3]", "[4,-1]");
  refuses(outcome("Reshape", 21, {real({"N", 3}), longs({0, 4})}), "[N,3]", "[0,4]");
  refuses(outcome("Split", 21, {real({5}), longs({2, 2})}, {}, 2), "4", "[5]");
  refuses(outcome("Squeeze", 21, {real({2, 1}), longs({0})}), "axis 0", "[2,1]");
  refuses(outcome("TopK", 21, {real({"N", 3}), longs({4})}, {}, 2), "4 elements", "[N,3]");
  refuses(outcome("Gather", 21, {real({3}), longs({3})}), "index 3", "[-3, 2]");
  refuses(outcome("ScatterND", 21, {real({3, 4}), whole({2, 1}), real({2, 5})}), "[2,4]", "[2,5]");
  refuses(outcome("Einsum", 21, {real({2, 3}), real({4})}, {{"equation", "ij,j"}}), "size 3", "[4]");
}

TEST_CASE("nothing is claimed that a run could contradict") {
  CHECK(outcome("Add", 21, {real({"N"}), real({"M"})}) == "float[?]");
  CHECK(outcome("Slice", 21, {real({"S"}), longs({0}), longs({512})}) == "float[min(S,512)]");
  CHECK(outcome("Slice", 21, {real({"S"}), longs({-1}), longs({INT64_MAX})}) == "float[min(S,1)]");
  CHECK(outcome("Squeeze", 21, {real({"N", 3})}) == "float[...]");
  CHECK(outcome("Squeeze", 21, {real({1, 3})}) == "float[3]");
  CHECK(outcome("Range", 21, {scalar_size(2), scalar_size("N"), scalar_size(1)}) == "int64[max(N-2,0)]");
  // At N=0 the target is -1, and the result is not N-1.
  CHECK(outcome("Reshape", 21, {real({"M"}), sizes({Dim("N") - 1})}) == "float[M]");
  CHECK(outcome("Reshape", 21, {real({"N", 6}), sizes({0, Dim::unknown()})}) == "float[N,?]");
}

TEST_CASE("exporters' shape code keeps its symbols") {
  const Dim b = "B";
  const Dim s = "S";
  const Dim past = "past";
  CHECK(outcome("Reshape", 21, {real({b, s, 64}), sizes({b, Dim::integer(-1), 4, 16})}) == "float[B,S,4,16]");
  CHECK(outcome("Reshape", 21, {real({b, s, 64}), longs({-1, 32})}) == "float[2*B*S,32]");
  CHECK(outcome("Reshape", 21, {real({Dim::unknown(), 6}), longs({0, 2, -1})}) == "float[?,2,3]");
  CHECK(outcome("Concat", 21, {real({b, past}), real({b, s})}, {{"axis", 1}}) == "float[B,S+past]");
  CHECK(outcome("Slice", 21, {real({512}), longs({0}), sizes({s})}) == "float[min(S,512)]");
  CHECK(outcome("Slice", 21, {real({past + s}), sizes({past}), longs({INT64_MAX})}) == "float[S]");
  CHECK(outcome("Slice", 21, {real({s}), longs({-1}), longs({INT64_MIN}), longs({0}), longs({-1})}) == "float[S]");
  CHECK(outcome("Range", 21, {scalar_size(past), scalar_size(past + s), scalar_size(1)}) == "int64[S]");
  CHECK(outcome("Add", 21, {real({b, s}), real({1, minimum(s, 512)})}) == "float[B,S]");
  CHECK(outcome("Add", 21, {real({s}), real({2 * ((s + 1) / 2)})}) == "float[2*((S+1)//2)]");
  CHECK(outcome("Add", 21, {real({b}), real({b * s})}) == "float[B*S]");
  CHECK(outcome("Expand", 21, {real({1, s}), sizes({b, 1})}) == "float[B,S]");
}

TEST_CASE("broadcasting by the same sizes again does not grow the expression") {
  const Shape once = detail::broadcast({Dim("past") + Dim("S")}, {"total"});
  REQUIRE(once[0].is_symbolic());
  CHECK(detail::broadcast(once, {"total"}) == once);
  CHECK(once[0].substitute([](std::string_view name) { return name == "total" ? 1 : 0; }) == 0);
}
