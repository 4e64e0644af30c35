#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <sstream>
#include <vector>

#include "onnxdet/core/attribute.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"

using namespace onnxdet;

TEST_CASE("shapes come from lists and ranges") {
  CHECK(Shape{} != Shape{1});
  CHECK(Shape{} != Shape::unranked());
  CHECK(Shape(std::list<int>{2, 0}) == Shape{2, 0});
  CHECK(Shape{"N", 3}[-1] == 3);
  CHECK_REFUSED((Shape{-1, 3}), ShapeMismatch, "Dim::unknown");
  CHECK_REFUSED((Shape{Dim(3) - 4}), ShapeMismatch, "negative");
  CHECK_REFUSED(Shape{2}[1], ShapeMismatch, "no axis 1");
  CHECK_REFUSED(Shape::of_rank(65), LimitExceeded, "64");
}

TEST_CASE("types print, and refuse what they are not") {
  const Type scores = Type::sequence(Type::map(DataType::String, {DataType::Float, {}}));
  std::ostringstream printed;
  printed << scores << ' ' << Type::optional({DataType::Int4, {"N", Dim::unknown()}});
  CHECK(printed.str() == "seq(map(string,float[])) optional(int4[N,?])");
  CHECK_REFUSED(scores.dtype(), TypeMismatch, "seq(map");
  CHECK_REFUSED(Type::map(DataType::Float, scores), TypeMismatch, "key");
}

TEST_CASE("each spelling of an attribute gives the kind that it looks like") {
  const Tensor one = Tensor::scalar(1);
  CHECK(Attribute("a", true).as_int() == 1);
  CHECK(Attribute("a", 0).kind() == AttributeKind::Int);
  CHECK(Attribute("a", 0.1).as_float() == 0.1F);
  CHECK(Attribute("a", DataType::Int64).as_int() == 7);
  CHECK(Attribute("a", "text").kind() == AttributeKind::String);
  CHECK(Attribute("a", {1, 0}).kind() == AttributeKind::Ints);
  CHECK(Attribute("a", {0}).kind() == AttributeKind::Ints);
  CHECK(Attribute("a", {std::size_t{1}, -1}).as_ints()[1] == -1);
  CHECK(Attribute("a", {1, 0.5}).as_floats()[0] == 1.0F);
  CHECK(Attribute("a", {"x", "y"}).as_strings().size() == 2);
  CHECK(Attribute("a", {"x"}).kind() == AttributeKind::Strings);
  CHECK(Attribute("a", {one, one}).kind() == AttributeKind::Tensors);
  CHECK(Attribute("a", {one}).kind() == AttributeKind::Tensors);
  CHECK(Attribute("a", std::vector<bool>{true, false}) == Attribute("a", {1, 0}));
  CHECK(Attribute("a", std::array{0.5, 2.0}) == Attribute("a", {0.5F, 2.0F}));
  CHECK(Attribute("a", std::optional<int>()).kind() == AttributeKind::Absent);
  CHECK(Attribute("a", std::optional(std::vector{2})).kind() == AttributeKind::Ints);
  CHECK(Attribute("a", 0.0F) != Attribute("a", -0.0F));
  CHECK_REFUSED(Attribute("big", 1e300), LossyLiteral, "'big'");
  CHECK_REFUSED(Attribute("a", UINT64_MAX), LossyLiteral, "int64");
}

TEST_CASE("a user's text stays text in a message") {
  CHECK(detail::text({detail::quote("a'\n\x1b[0m\xc2\x9b é \xff")}) == R"('a\'\n\x1b[0m\xc2\x9b é \xff')");
}
