// Reads a dump and checks all of it, so that the converter can trust what it is given.
#include <fstream>
#include <set>

#include "../json/field.hpp"
#include "forest.hpp"

namespace forest {
namespace {

using example::Field;

Scaler read_scaler(const Field& field, std::size_t features) {
  field.allow_only({"name", "subtract", "divide", "multiply", "add", "clip"});
  const auto step = [&](const std::string& key, std::size_t size) {
    return field.has(key) ? field[key].numbers(size) : std::vector<double>();
  };
  Scaler scaler{.name = field["name"].text(),
                .subtract = step("subtract", features),
                .divide = step("divide", features),
                .multiply = step("multiply", features),
                .add = step("add", features),
                .clip = step("clip", 2)};
  field["name"].require(!scaler.name.empty(), "a name");
  if (!scaler.divide.empty()) {
    for (const Field& divisor : field["divide"].list()) divisor.require(divisor.number() != 0, "other than 0");
  }
  if (!scaler.clip.empty()) {
    field["clip"].list()[1].require(scaler.clip[0] <= scaler.clip[1], "no less than the lower bound");
  }
  return scaler;
}

// `width` is the number of classes or targets.
Tree read_tree(const Field& field, std::int64_t features, std::size_t width) {
  field.allow_only({"children_left", "children_right", "feature", "threshold", "missing_go_to_left", "value"});
  const auto left = field["children_left"].list();
  const auto right = field["children_right"].list(left.size());
  const auto feature = field["feature"].list(left.size());
  const auto threshold = field["threshold"].list(left.size());
  const auto missing = field["missing_go_to_left"].list(left.size());
  const auto value = field["value"].list(left.size());

  // scikit-learn stores a parent before its children. With one parent for each, that rules out every cycle.
  std::vector<bool> has_parent(left.size());
  const auto adopt = [&](const Field& child, std::size_t parent) {
    const auto position = static_cast<std::size_t>(child.integer());
    child.require(parent < position && position < left.size(), "the position of a later node");
    child.require(!has_parent[position], "a node that has no other parent");
    has_parent[position] = true;
    return child.integer();
  };

  Tree tree;
  for (std::size_t i = 0; i < left.size(); ++i) {
    value[i].require(i == 0 || has_parent[i], "absent, as no node leads to it");
    if (left[i].integer() == Node::no_child) {
      right[i].require(right[i].integer() == Node::no_child, "-1, as the left child is");
      tree.push_back({Node::no_child, Node::no_child, 0, 0, false, value[i].numbers(width)});
    } else {
      tree.push_back({adopt(left[i], i), adopt(right[i], i), feature[i].integer(0, features - 1), threshold[i].number(),
                      missing[i].integer(0, 1) == 1, value[i].numbers(width)});
    }
  }
  field["children_left"].require(!tree.empty(), "a list of one node or more");
  return tree;
}

template <typename Label>
std::vector<Label> read_labels(const std::vector<Field>& fields, Label (Field::*read_label)() const) {
  std::vector<Label> labels;
  std::set<Label> seen;
  for (const Field& field : fields) {
    labels.push_back((field.*read_label)());
    field.require(seen.insert(labels.back()).second, "unlike the labels before it");
  }
  return labels;
}

std::vector<Field> nonempty_list(const Field& field) {
  auto items = field.list();
  field.require(!items.empty(), "a list of one or more");
  return items;
}

Forest read_forest(const Field& dump) {
  dump.allow_only({"dtype", "features", "scalers", "classes", "trees"});
  Forest forest;
  const std::string dtype = dump["dtype"].text();
  dump["dtype"].require(dtype == "float32" || dtype == "float64", R"("float32" or "float64")");
  forest.dtype = dtype == "float32" ? onnxdet::DataType::Float : onnxdet::DataType::Double;
  forest.features = dump["features"].integer(1, INT32_MAX);
  for (const Field& scaler : dump["scalers"].list()) {
    forest.scalers.push_back(read_scaler(scaler, static_cast<std::size_t>(forest.features)));
  }

  const auto trees = nonempty_list(dump["trees"]);
  std::size_t width = 0;
  if (dump.has("classes")) {
    const auto classes = nonempty_list(dump["classes"]);
    width = classes.size();
    if (classes[0].is_text()) {
      forest.string_labels = read_labels(classes, &Field::text);
    } else {
      forest.integer_labels = read_labels<std::int64_t>(classes, &Field::integer);
    }
  } else {
    width = nonempty_list(nonempty_list(trees[0]["value"])[0]).size();
  }
  for (const Field& tree : trees) forest.trees.push_back(read_tree(tree, forest.features, width));
  return forest;
}

}  // namespace

Forest read(const std::filesystem::path& path) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot be opened");
    return read_forest(Field(nlohmann::json::parse(file)));
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(onnxdet::escape_text(path.string() + ": " + error.what()));
  } catch (const std::exception& error) {
    throw std::runtime_error(onnxdet::escape_text(path.string()) + ": " + error.what());
  }
}

}  // namespace forest
