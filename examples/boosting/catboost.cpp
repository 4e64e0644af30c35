// Reads what CatBoost's `save_model("model.json", format="json")` writes.
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "booster.hpp"

namespace boosting {
namespace {

using enum Forest::Transform;

Forest::Transform transform_of_loss(const std::string& loss) {
  static const std::map<std::string, Forest::Transform> transforms{{"RMSE", None},
                                                                   {"MAE", None},
                                                                   {"Quantile", None},
                                                                   {"MAPE", None},
                                                                   {"Huber", None},
                                                                   {"Expectile", None},
                                                                   {"Lq", None},
                                                                   {"MultiRMSE", None},
                                                                   {"Poisson", Exp},
                                                                   {"Tweedie", Exp},
                                                                   {"Logloss", Logistic},
                                                                   {"CrossEntropy", Logistic},
                                                                   {"MultiClass", Softmax},
                                                                   {"MultiClassOneVsAll", Logistic}};
  if (!transforms.contains(loss)) unsupported("the loss " + loss);
  return transforms.at(loss);
}

std::optional<onnxdet::Tensor> labels_of(const Field& info) {
  if (info.has("binclass_probability_threshold")) unsupported("a probability threshold");
  if (!info.has("class_params")) return std::nullopt;
  const Field classes = info["class_params"];
  if (classes["classes_count"].integer() != 0) unsupported("the setting classes_count");
  const std::vector<Field> names = classes["class_names"].list();
  if (names.empty()) return std::nullopt;
  if (classes["class_label_type"].text() == "Boolean") return onnxdet::Tensor::of({false, true});
  std::vector<std::string> texts;
  std::vector<std::int64_t> integers;
  for (const Field& name : names)
    names[0].is_text() ? texts.push_back(name.text()) : integers.push_back(name.integer());
  return texts.empty() ? onnxdet::Tensor::of(integers) : onnxdet::Tensor::of(texts);
}

class TreeReader {
 public:
  TreeReader(std::vector<Field> features, std::size_t outputs, double scale)
      : features_(std::move(features)), outputs_(outputs), scale_(scale) {}

  // Each level has one split, and split `i` gives bit `i` of the leaf's index. Node `n` leads to `2n` and `2n + 1`.
  Forest::Tree symmetric(const Field& given) const {
    constexpr std::size_t most_levels = 16;
    const std::vector<Field> levels = given.has("splits") ? given["splits"].list() : std::vector<Field>();
    given.require(levels.size() <= most_levels, "at most 16 levels deep");
    const std::vector<Field> values = given["leaf_values"].list(outputs_ << levels.size());
    Forest::Tree tree;
    std::int64_t id = 1;
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      for (const std::int64_t end = 2 * id; id < end; ++id) tree.splits.push_back(split(*level, id, 2 * id));
    }
    for (std::size_t first = 0; first < values.size(); first += outputs_)
      tree.leaves.push_back(leaf(values, first, id++));
    return tree;
  }

  // The grow policies Depthwise and Lossguide give nested objects.
  Forest::Tree nested(const Field& root) const {
    Forest::Tree tree;
    std::vector<Field> nodes{root};
    for (std::int64_t id = 0; id < std::ssize(nodes); ++id) {
      const Field node = nodes[static_cast<std::size_t>(id)];
      if (node.has("value")) {
        tree.leaves.push_back(leaf(outputs_ == 1 ? std::vector{node["value"]} : node["value"].list(outputs_), 0, id));
      } else {
        tree.splits.push_back(split(node["split"], id, std::ssize(nodes)));
        nodes.insert(nodes.end(), {node["left"], node["right"]});
      }
    }
    return tree;
  }

 private:
  Forest::Split split(const Field& given, std::int64_t id, std::int64_t left) const {
    if (given["split_type"].text() != "FloatFeature") unsupported("the split type " + given["split_type"].text());
    const std::int64_t index = given["float_feature_index"].integer(0, std::ssize(features_) - 1);
    const Field& feature = features_[static_cast<std::size_t>(index)];
    return {.id = id,
            .feature = feature["flat_feature_index"].integer(),
            .comparison = Forest::Comparison::Greater,
            .threshold = static_cast<float>(given["border"].number()),
            .if_true = left + 1,
            .if_false = left,
            .missing_is_true = feature["nan_value_treatment"].text() == "AsTrue"};
  }

  Forest::Leaf leaf(const std::vector<Field>& values, std::size_t first, std::int64_t id) const {
    Forest::Leaf result{.id = id};
    for (std::size_t i = first; i < first + outputs_; ++i) result.values.push_back(scale_ * values[i].number());
    return result;
  }

  std::vector<Field> features_;
  std::size_t outputs_;
  double scale_;
};

}  // namespace

Booster read_catboost(const Field& file) {
  for (const std::string kind : {"categorical", "text", "embedding"}) {
    if (file["features_info"].has(kind + "_features")) unsupported("a CatBoost model with " + kind + " features");
  }
  const std::vector<Field> features = file["features_info"]["float_features"].list();
  Booster booster{.features = std::ssize(features), .rounds_to_float = true};
  Forest& forest = booster.forest;
  forest.transform = transform_of_loss(file["model_info"]["params"]["loss_function"]["type"].text());
  booster.is_classifier = forest.transform == Logistic || forest.transform == Softmax;
  if (booster.is_classifier) booster.labels = labels_of(file["model_info"]);

  const std::vector<Field> scale_and_bias = file["scale_and_bias"].list(2);
  for (const Field& bias : scale_and_bias[1].list()) forest.base_values.push_back(bias.number());
  scale_and_bias[1].require(!forest.base_values.empty(), "a bias for each output");
  forest.outputs = std::ssize(forest.base_values);

  const TreeReader reader(features, forest.base_values.size(), scale_and_bias[0].number());
  const bool is_symmetric = file.has("oblivious_trees");
  for (const Field& tree : file[is_symmetric ? "oblivious_trees" : "trees"].list()) {
    forest.trees.push_back(is_symmetric ? reader.symmetric(tree) : reader.nested(tree));
  }
  return booster;
}

}  // namespace boosting
