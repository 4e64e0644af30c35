// A tree ensemble as the library that trained it would describe it. Nothing here depends on a version of ONNX.
#pragma once

#include <cstdint>
#include <vector>

namespace onnxdet::inline v1 {

/// A tree ensemble. A row's scores are `transform(base_values + aggregation of the leaves that it reaches)`.
struct Forest {
  /// Of a row's feature, on the left, with a split's threshold.
  enum class Comparison : std::uint8_t {
    LessOrEqual,
    Less,
    GreaterOrEqual,
    Greater,
    Equal,
    NotEqual,
    OneOf,  ///< It equals one of the split's categories.
  };

  /// For each score, over the trees that have a value for it. With no such tree it is 0.
  enum class Aggregation : std::uint8_t { Mean, Sum, Minimum, Maximum };

  /// What is applied to the scores last.
  enum class Transform : std::uint8_t {
    None,
    Softmax,
    Logistic,
    SoftmaxZero,  ///< Softmax, but a score of 0 stays 0.
    Probit,       ///< The standard normal quantile of a probability. Computed in float, and by runtimes only roughly.
    Exp,
  };

  /// A node that sends a row one way or the other, by one of its features.
  struct Split {
    std::int64_t id = 0;
    std::int64_t feature = 0;  ///< A column of the rows.
    Comparison comparison = Comparison::LessOrEqual;
    double threshold = 0;
    std::vector<double> categories{};  ///< For `OneOf`, in any order.
    std::int64_t if_true = 0;          ///< The id of a split or leaf.
    std::int64_t if_false = 0;
    bool missing_is_true = false;  ///< The branch that a NaN takes, whatever the comparison.
  };

  /// A node at which a row's way through a tree ends.
  struct Leaf {
    std::int64_t id = 0;
    std::vector<double> values{};  ///< As many in each leaf of a tree.
  };

  /// Splits and leaves come in any order, with any ids that differ. The root is the one that no split leads to.
  struct Tree {
    std::vector<Split> splits{};
    std::vector<Leaf> leaves{};
    std::int64_t first_output = 0;  ///< The score that a leaf's first value is for. Further values are for the next.
  };

  std::vector<Tree> trees{};
  std::int64_t outputs = 1;  ///< The number of scores.
  Aggregation aggregation = Aggregation::Sum;
  std::vector<double> base_values{};  ///< None, or one for each score.
  Transform transform = Transform::None;
};

}  // namespace onnxdet::inline v1
