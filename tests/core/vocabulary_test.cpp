#include <array>
#include <cstdint>
#include <iterator>
#include <list>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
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

namespace {

/// What is left of `object` after a move.
template <class T>
T& moved_from(T& object) {
  const T taken = std::move(object);
  return object;  // NOLINT(bugprone-use-after-move)
}

/// Has no members `begin` and `end`, and makes each name anew.
struct Names {
  struct Iterator {
    using value_type [[maybe_unused]] = std::string;
    std::string operator*() const { return std::string(40, letter); }
    void operator++() { ++letter; }
    bool operator==(const Iterator&) const = default;
    char letter;
  };
  friend Iterator begin(const Names& /*names*/) { return {'a'}; }
  friend Iterator end(const Names& /*names*/) { return {'d'}; }
};

template <class T, class Kept = T>
std::vector<Kept> items_of(const ListView<T>& list) {
  return {list.begin(), list.end()};
}

}  // namespace

TEST_CASE("a list can come from a range that makes its items anew, or reuses one") {
  const std::vector<std::string> names{std::string(40, 'a'), std::string(40, 'b'), std::string(40, 'c')};
  CHECK(items_of<std::string_view, std::string>(Names{}) == names);
  CHECK(Shape(Names{}) == Shape(names));
  CHECK(Tensor::of(Names{}) == Tensor::of(names));
  CHECK(Attribute("a", Names{}) == Attribute("a", names));

  struct Words {
    std::istringstream text{"one two three"};
    auto begin() { return std::istream_iterator<std::string>(text); }
    auto end() { return std::istream_iterator<std::string>(); }
  };
  CHECK(items_of<std::string_view, std::string>(Words{}) == std::vector<std::string>{"one", "two", "three"});
  CHECK(items_of<std::int64_t>(std::vector{true, false}) == std::vector<std::int64_t>{1, 0});
}

TEST_CASE("what was moved from is refused, and never passes for something else") {
  Dim symbol("N");
  CHECK_REFUSED(Shape{moved_from(symbol)}, InvalidArgument, "Dim was moved from");
  CHECK_REFUSED(symbol + 1, InvalidArgument, "Dim was moved from");
  Dim size(3);
  CHECK(moved_from(size) == 3);

  Shape shape{"N", 2};
  CHECK_REFUSED(moved_from(shape).rank(), InvalidArgument, "Shape was moved from");
  CHECK_REFUSED(Type(DataType::Float, shape), InvalidArgument, "Shape was moved from");
  CHECK_REFUSED(Tensor::of({1}, shape), InvalidArgument, "Shape was moved from");

  const Type matrix{DataType::Float, {"N", 2}};
  for (Type type : {matrix, Type::sequence(matrix), Type::map(DataType::String, matrix)}) {
    CHECK_REFUSED(to_string(moved_from(type)), InvalidArgument, "Type was moved from");
    CHECK_REFUSED(type.shape(), InvalidArgument, "Type was moved from");
    CHECK_REFUSED(type == matrix, InvalidArgument, "Type was moved from");
    CHECK_REFUSED(Type::optional(type), InvalidArgument, "Type was moved from");
    type = matrix;
    CHECK(type == matrix);
  }

  Tensor tensor = Tensor::of({1});
  CHECK_REFUSED(moved_from(tensor).shape(), InvalidArgument, "Tensor was moved from");
  CHECK_REFUSED(tensor.values<int>(), InvalidArgument, "Tensor was moved from");
  CHECK_REFUSED(Tensor::of({1}) == tensor, InvalidArgument, "Tensor was moved from");
  SparseTensor sparse(Tensor::of({1}), Tensor::of<std::int64_t>({0}), {2});
  CHECK_REFUSED(moved_from(sparse).to_dense(), InvalidArgument, "moved from");

  Attribute list("a", {1, 2});
  CHECK_REFUSED(moved_from(list).as_ints(), InvalidArgument, "Attribute was moved from");
  Attribute reference("a", AttributeReference{"b", AttributeKind::Int});
  CHECK_REFUSED(moved_from(reference).reference(), InvalidArgument, "Attribute was moved from");
}

TEST_CASE("a symbol must be UTF-8, and string data need not be") {
  for (const char* text : {"caf\xe9", "\xc0\x80", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    CHECK_REFUSED(Dim(text), InvalidName, "UTF-8");
    CHECK(Tensor::of({text}).strings()[0] == text);
    CHECK(Attribute("a", text).as_string() == text);
  }
  for (const char* text : {"caf\xc3\xa9", "\xc2\x80", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf", "a\n"}) {
    CHECK(Dim(text).expression() == text);
  }
}
