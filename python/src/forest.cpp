// Tree ensembles.
#include <onnxdet/forest.hpp>

#include "calls.hpp"

namespace onnxdet::python {

void bind_forest(nb::module_& module) {
  using Numbers = std::vector<double>;
  nb::class_<Forest> forest(
      module, "Forest", "A tree ensemble. A row's scores are `transform(base_values + aggregation of its leaves)`.");
  nb::enum_<Forest::Comparison>(forest, "Comparison", "Of a row's feature, on the left, with a split's threshold.")
      .value("LESS_OR_EQUAL", Forest::Comparison::LessOrEqual)
      .value("LESS", Forest::Comparison::Less)
      .value("GREATER_OR_EQUAL", Forest::Comparison::GreaterOrEqual)
      .value("GREATER", Forest::Comparison::Greater)
      .value("EQUAL", Forest::Comparison::Equal)
      .value("NOT_EQUAL", Forest::Comparison::NotEqual)
      .value("ONE_OF", Forest::Comparison::OneOf);
  nb::enum_<Forest::Aggregation>(forest, "Aggregation", "For each score, over the trees that have a value for it.")
      .value("MEAN", Forest::Aggregation::Mean)
      .value("SUM", Forest::Aggregation::Sum)
      .value("MINIMUM", Forest::Aggregation::Minimum)
      .value("MAXIMUM", Forest::Aggregation::Maximum);
  nb::enum_<Forest::Transform>(forest, "Transform", "What is applied to the scores last.")
      .value("NONE", Forest::Transform::None)
      .value("SOFTMAX", Forest::Transform::Softmax)
      .value("LOGISTIC", Forest::Transform::Logistic)
      .value("SOFTMAX_ZERO", Forest::Transform::SoftmaxZero)
      .value("PROBIT", Forest::Transform::Probit)
      .value("EXP", Forest::Transform::Exp);
  nb::class_<Forest::Split>(forest, "Split", "A node that sends a row to `if_true` or to `if_false`, which are ids.")
      .def(
          nb::init<std::int64_t, std::int64_t, Forest::Comparison, double, Numbers, std::int64_t, std::int64_t, bool>(),
          "id"_a, nb::kw_only(), "feature"_a, "comparison"_a = Forest::Comparison::LessOrEqual, "threshold"_a = 0.0,
          "categories"_a = nb::tuple(), "if_true"_a, "if_false"_a, "missing_is_true"_a = false);
  nb::class_<Forest::Leaf>(forest, "Leaf", "A node at which a row's way through a tree ends.")
      .def(nb::init<std::int64_t, Numbers>(), "id"_a, "values"_a);
  nb::class_<Forest::Tree>(forest, "Tree",
                           "Splits and leaves in any order. A leaf's first value is for the score `first_output`.")
      .def(nb::init<std::vector<Forest::Split>, std::vector<Forest::Leaf>, std::int64_t>(), "splits"_a, "leaves"_a,
           "first_output"_a = 0);
  forest.def(nb::init<std::vector<Forest::Tree>, std::int64_t, Forest::Aggregation, Numbers, Forest::Transform>(),
             "trees"_a, nb::kw_only(), "outputs"_a = 1, "aggregation"_a = Forest::Aggregation::Sum,
             "base_values"_a = nb::tuple(), "transform"_a = Forest::Transform::None);

  module.def(
      "predict_scores", [](Value rows, const Forest& trees) { return predict_scores(rows, trees, caller()); }, "rows"_a,
      "forest"_a, "The scores, of shape [rows, outputs]. A NaN among the rows is a missing value.");
  module.def(
      "predict_classes",
      [](Value rows, const Forest& trees, const TensorLike& labels) {
        const Classification result =
            predict_classes(rows, trees, labels.is_none() ? std::nullopt : std::optional(to_tensor(labels)), caller());
        return std::pair(result.labels, result.probabilities);
      },
      "rows"_a, "forest"_a, "labels"_a = nb::none(), "The label of each row, and the probabilities of all classes.");
}

}  // namespace onnxdet::python
