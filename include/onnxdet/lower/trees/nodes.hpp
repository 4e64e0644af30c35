// Decision trees as plain nodes: the one form between whatever describes an ensemble and whatever writes it.
//
// ONNX has two layouts for trees, and the library has a description of its own. Each is read into this form
// (reader.hpp, forest/), made safe for every runtime (settle.hpp), and written for one version of ai.onnx.ml
// (writer.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "onnxdet/infer/forest.hpp"

namespace onnxdet::inline v1::detail::trees {

/// The bit pattern of a double, or in a settled tree of the rows' type. No float arithmetic ever touches it.
using Bits = std::uint64_t;

/// The numbers of these two are those of TreeEnsemble's attributes. `Exp` is the library's own.
enum class Aggregate : std::uint8_t { Mean, Sum, Minimum, Maximum };
enum class Transform : std::uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit, Exp };

inline constexpr std::string_view aggregate_names[] = {"AVERAGE", "SUM", "MIN", "MAX"};
inline constexpr std::string_view transform_names[] = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"};

/// What a leaf gives to one score.
struct Vote {
  std::int64_t target = 0;
  Bits weight = 0;
};

struct Node {
  Test test = Test::Leaf;
  bool missing_is_true = false;
  std::uint32_t if_true = 0;  ///< A position among the pool's nodes.
  std::uint32_t if_false = 0;
  std::uint32_t first = 0;  ///< Its run of the pool's votes, or for `Equal`, `NotEqual` and `Member` of its members.
  std::uint32_t count = 0;
  std::uint32_t whole_count = 0;  ///< In a settled tree: how many members, the first ones, are 32-bit integers.
  std::int64_t feature = 0;
  Bits threshold = 0;   ///< For the four tests of order.
  std::int64_t id = 0;  ///< What its source calls it.

  bool is_leaf() const { return test == Test::Leaf; }
  bool has_members() const { return test >= Test::Equal && test <= Test::Member; }
};

/// The nodes of one tree or of many. Branches may meet again, but never lead in a circle.
struct Pool {
  std::vector<Node> nodes{};
  std::vector<Vote> votes{};
  std::vector<Bits> members{};

  std::size_t size() const { return nodes.size() + votes.size() + members.size(); }
  void clear() {
    nodes.clear();
    votes.clear();
    members.clear();
  }
};

struct Root {
  std::int64_t tree = 0;  ///< What its source calls it.
  std::uint32_t position = 0;
};

/// How the leaves that a row reaches become its scores.
struct Scoring {
  std::int64_t targets = 1;
  Aggregate aggregate = Aggregate::Sum;
  std::vector<std::int64_t> divisors{};  ///< Of a mean: one for all scores, or one for each.
  std::vector<Bits> base{};              ///< Added after that. Empty, or one for each score.
  bool in_double = false;                ///< Whether the scores may not pass through float.
};

inline constexpr Bits double_sign = Bits{1} << 63U;
inline constexpr Bits double_infinity = 0x7FF0000000000000;

constexpr bool is_nan(Bits number) { return (number & ~double_sign) > double_infinity; }
constexpr bool is_zero(Bits number) { return (number & ~double_sign) == 0; }

/// The position that the next item will have. Lists of 2^32 items are far past the size of a model file.
template <class Item>
std::uint32_t next_position(const std::vector<Item>& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// "tree 3, node 12"
inline std::string describe_place(std::int64_t tree, std::int64_t node) {
  return text({"tree ", tree, ", node ", node});
}

}  // namespace onnxdet::inline v1::detail::trees
