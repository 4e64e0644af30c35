// Reads what LightGBM's `dump_model()` gives. A tree is nested objects.
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <sstream>
#include <vector>

#include "booster.hpp"

namespace boosting {
namespace {

using enum Forest::Transform;

// The objective is a name and its settings, such as "binary sigmoid:1". Returns what scores are multiplied by.
double read_objective(const Field& field, Booster& booster) {
  static const std::map<std::string, Forest::Transform> transforms{{"regression", None},
                                                                   {"regression_l1", None},
                                                                   {"huber", None},
                                                                   {"fair", None},
                                                                   {"quantile", None},
                                                                   {"mape", None},
                                                                   {"lambdarank", None},
                                                                   {"rank_xendcg", None},
                                                                   {"poisson", Exp},
                                                                   {"gamma", Exp},
                                                                   {"tweedie", Exp},
                                                                   {"binary", Logistic},
                                                                   {"multiclassova", Logistic},
                                                                   {"cross_entropy", Logistic},
                                                                   {"multiclass", Softmax}};
  std::istringstream words(field.text());
  std::string name;
  words >> name;
  if (!transforms.contains(name)) unsupported("the objective " + name);
  booster.forest.transform = transforms.at(name);
  booster.is_classifier = name == "binary" || name.starts_with("multiclass");
  double factor = 1;
  for (std::string word; words >> word;) {
    if (word.starts_with("sigmoid:")) {
      field.require(!(std::istringstream(word.substr(word.find(':') + 1)) >> factor).fail(), "an objective");
    } else if (!word.starts_with("num_class:")) {
      unsupported("the objective " + field.text());
    }
  }
  return factor;
}

// They are written as "1||3||5".
void read_categories(const Field& node, Forest::Split& split, Booster& booster) {
  split.comparison = Forest::Comparison::OneOf;
  std::istringstream list(node["threshold"].text());
  for (std::int64_t category = 0; list >> category; list.ignore(2)) {
    split.categories.push_back(static_cast<double>(category));
  }
  node["threshold"].require(list.eof(), "a list of categories");
  booster.read_as(Reading::Truncate, split);
}

void read_threshold(const Field& node, Forest::Split& split, Booster& booster) {
  constexpr double stands_for_infinity = 1e300;
  split.threshold = node["threshold"].number();
  if (split.threshold >= stands_for_infinity) split.threshold = std::numeric_limits<double>::infinity();
  if (std::abs(split.threshold) <= lightgbm_zero) {
    // All that counts as 0 goes where 0 goes.
    split.threshold = split.threshold < 0 ? std::nextafter(-lightgbm_zero, -1.0) : lightgbm_zero;
  }
  const std::string missing = node["missing_type"].text();
  if (missing != "None" && missing != "Zero" && missing != "NaN") unsupported("the missing type " + missing);
  if (missing == "Zero") booster.read_as(Reading::ZeroAsMissing, split);
  // A feature that had no missing values in training takes one for 0.
  split.missing_is_true = missing == "None" ? 0 <= split.threshold : node["default_left"].flag();
}

Forest::Tree read_nested_tree(const Field& root, double factor, Booster& booster) {
  Forest::Tree tree;
  std::vector<Field> nodes{root};
  for (std::int64_t id = 0; id < std::ssize(nodes); ++id) {
    const Field node = nodes[static_cast<std::size_t>(id)];
    if (node.has("leaf_value")) {
      if (node.has("leaf_coeff")) unsupported("a linear tree");
      tree.leaves.push_back({id, {factor * node["leaf_value"].number()}});
      continue;
    }
    Forest::Split split{.id = id,
                        .feature = node["split_feature"].integer(0, booster.features - 1),
                        .if_true = std::ssize(nodes),
                        .if_false = std::ssize(nodes) + 1};
    nodes.insert(nodes.end(), {node["left_child"], node["right_child"]});
    const std::string decision = node["decision_type"].text();
    if (decision != "<=" && decision != "==") unsupported("the decision " + decision);
    decision == "==" ? read_categories(node, split, booster) : read_threshold(node, split, booster);
    tree.splits.push_back(split);
  }
  return tree;
}

}  // namespace

Booster read_lightgbm(const Field& file) {
  if (!file.has("objective")) unsupported("a custom objective");
  Booster booster{.features = file["max_feature_idx"].integer(0, most_features) + 1};
  const double factor = read_objective(file["objective"], booster);
  Forest& forest = booster.forest;
  forest.outputs = file["num_tree_per_iteration"].integer(1, most_outputs);
  if (file["average_output"].flag()) forest.aggregation = Forest::Aggregation::Mean;
  for (const Field& tree : file["tree_info"].list()) {
    const std::int64_t output = std::ssize(forest.trees) % forest.outputs;
    forest.trees.push_back(read_nested_tree(tree["tree_structure"], factor, booster));
    forest.trees.back().first_output = output;
  }
  return booster;
}

}  // namespace boosting
