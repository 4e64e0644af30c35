// Reads what XGBoost's `save_model("model.json")` writes. A tree is parallel lists with an item for each node.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <vector>

#include "booster.hpp"

namespace boosting {
namespace {

using enum Forest::Transform;

// XGBoost holds floats, and writes just enough digits to tell them apart.
double real(const Field& field) { return static_cast<float>(field.number()); }

// Its settings are JSON inside a string: "3", or "[5E-1]".
nlohmann::json setting(const Field& field) {
  nlohmann::json value = nlohmann::json::parse(field.text(), nullptr, false);
  field.require(value.is_number() || value.is_array(), "a number or a list, in a string");
  return value;
}

std::int64_t count(const Field& settings, const std::string& key, std::int64_t most) {
  return Field(setting(settings[key]), key).integer(0, most);
}

Forest::Transform transform_of(const std::string& objective) {
  static const std::map<std::string, Forest::Transform> transforms{
      {"reg:squarederror", None},  {"reg:squaredlogerror", None}, {"reg:pseudohubererror", None},
      {"reg:absoluteerror", None}, {"rank:pairwise", None},       {"rank:ndcg", None},
      {"rank:map", None},          {"reg:logistic", Logistic},    {"binary:logistic", Logistic},
      {"multi:softprob", Softmax}, {"multi:softmax", Softmax},    {"count:poisson", Exp},
      {"reg:gamma", Exp},          {"reg:tweedie", Exp}};
  if (!transforms.contains(objective)) unsupported("the objective " + objective);
  return transforms.at(objective);
}

// The base score is given as a prediction, so the transform is undone.
std::vector<double> base_values(const Field& field, const Forest& forest) {
  const auto outputs = static_cast<std::size_t>(forest.outputs);
  nlohmann::json scores = setting(field);
  if (scores.size() == 1) scores = std::vector(outputs, scores.front());
  std::vector<double> values;
  for (const Field& score : Field(scores, "base_score").list(outputs)) {
    const double x = real(score);
    values.push_back(static_cast<float>(forest.transform == Logistic ? std::log(x / (1 - x))
                                        : forest.transform == Exp    ? std::log(x)
                                                                     : x));
  }
  return values;
}

std::vector<double> run_of(const std::vector<Field>& items, std::int64_t first, std::int64_t size, double factor = 1) {
  std::vector<double> run;
  for (std::int64_t i = first; i < first + size; ++i) run.push_back(factor * real(items[static_cast<std::size_t>(i)]));
  return run;
}

std::map<std::int64_t, std::vector<double>> categories_by_node(const Field& tree) {
  std::map<std::int64_t, std::vector<double>> sets;
  if (!tree.has("categories_nodes")) return sets;
  const std::vector<Field> nodes = tree["categories_nodes"].list(), all = tree["categories"].list();
  const std::vector<Field> starts = tree["categories_segments"].list(nodes.size());
  const std::vector<Field> sizes = tree["categories_sizes"].list(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const std::int64_t first = starts[i].integer(0, std::ssize(all));
    sets[nodes[i].integer()] = run_of(all, first, sizes[i].integer(0, std::ssize(all) - first));
  }
  return sets;
}

Forest::Tree read_tree(const Field& given, double weight, Booster& booster) {
  const std::vector<Field> left = given["left_children"].list();
  given["left_children"].require(!left.empty(), "a list of nodes");
  const auto column = [&](const char* key) { return given[key].list(left.size()); };
  const std::vector<Field> right = column("right_children"), features = column("split_indices"),
                           conditions = column("split_conditions"), defaults = column("default_left");
  const std::int64_t width = count(given["tree_param"], "size_leaf_vector", most_outputs);
  const std::vector<Field> vectors = width > 1 ? given["leaf_weights"].list() : std::vector<Field>();
  const auto sets = categories_by_node(given);

  // Pruned nodes stay in the lists, so only those that the root leads to are taken.
  Forest::Tree tree;
  std::vector<std::int64_t> reached{0};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    given.require(reached.size() <= left.size(), "a tree");
    const std::int64_t id = reached[next];
    const auto i = static_cast<std::size_t>(id);
    if (left[i].integer() == -1) {
      tree.leaves.push_back(
          {id, width > 1 ? run_of(vectors, width * right[i].integer(0, std::ssize(vectors) / width - 1), width, weight)
                         : run_of(conditions, id, 1, weight)});
      continue;
    }
    const std::int64_t to_left = reached.emplace_back(left[i].integer(0, std::ssize(left) - 1));
    const std::int64_t to_right = reached.emplace_back(right[i].integer(0, std::ssize(left) - 1));
    Forest::Split split{.id = id,
                        .feature = features[i].integer(0, booster.features - 1),
                        .comparison = Forest::Comparison::GreaterOrEqual,
                        .if_true = to_right,
                        .if_false = to_left,
                        .missing_is_true = defaults[i].integer(0, 1) == 0};
    if (sets.contains(id)) {
      split.comparison = Forest::Comparison::OneOf;
      split.categories = sets.at(id);
      booster.read_as(Reading::Floor, split);
    } else {
      split.threshold = real(conditions[i]);
    }
    tree.splits.push_back(split);
  }
  return tree;
}

// After early stopping the file still holds the rounds past the best one, and XGBoost's estimators leave those out.
std::size_t trees_in_use(const Field& learner, std::int64_t trees) {
  if (!learner.has("attributes") || !learner["attributes"].has("best_iteration"))
    return static_cast<std::size_t>(trees);
  const Field model = learner["gradient_booster"]["model"];
  if (!model.has("iteration_indptr")) unsupported("best_iteration in a file from before XGBoost 2.0");
  const std::vector<Field> starts = model["iteration_indptr"].list();
  const std::int64_t best = count(learner["attributes"], "best_iteration", std::ssize(starts) - 2);
  return static_cast<std::size_t>(starts[static_cast<std::size_t>(best) + 1].integer(0, trees));
}

}  // namespace

Booster read_xgboost(const Field& file) {
  const Field learner = file["learner"], settings = learner["learner_model_param"];
  const std::string kind = learner["gradient_booster"]["name"].text(), objective = learner["objective"]["name"].text();
  if (kind != "gbtree") unsupported("the booster " + kind);

  Booster booster{.features = count(settings, "num_feature", most_features), .rounds_to_float = true};
  Forest& forest = booster.forest;
  const std::int64_t targets = settings.has("num_target") ? count(settings, "num_target", most_outputs) : 1;
  forest.outputs = std::max(targets, count(settings, "num_class", most_outputs));
  forest.transform = transform_of(objective);
  forest.base_values = base_values(settings["base_score"], forest);
  booster.is_classifier = forest.transform == Softmax || (objective == "binary:logistic" && targets == 1);

  const Field model = learner["gradient_booster"]["model"];
  const std::vector<Field> trees = model["trees"].list(), outputs = model["tree_info"].list(trees.size());
  const std::vector<double> weights =
      model.has("weight_drop") ? model["weight_drop"].numbers(trees.size()) : std::vector(trees.size(), 1.0);
  for (std::size_t i = 0, used = trees_in_use(learner, std::ssize(trees)); i < used; ++i) {
    forest.trees.push_back(read_tree(trees[i], weights[i], booster));
    forest.trees.back().first_output = outputs[i].integer();
  }
  return booster;
}

}  // namespace boosting
