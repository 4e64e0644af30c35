// A fitted scikit-learn forest and the scalers in front of it, as dump.py describes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <onnxdet/onnxdet.hpp>
#include <string>
#include <vector>

namespace forest {

// Every supported scaler is some of these steps, in this order. An empty list is a step that it does not take.
struct Scaler {
  std::string name;
  std::vector<double> subtract, divide, multiply, add;  // a number for each feature
  std::vector<double> clip;                             // the lower and the upper bound
};

struct Node {
  static constexpr std::int64_t no_child = -1;

  std::int64_t left, right;  // positions in the tree; a row goes left if row[feature] <= threshold
  std::int64_t feature;
  double threshold;
  bool missing_goes_left;
  std::vector<double> value;  // each class's probability, or each target's prediction

  bool is_leaf() const { return left == no_child; }
};

using Tree = std::vector<Node>;

struct Forest {
  onnxdet::DataType dtype = onnxdet::DataType::Float;  // of the rows it is given
  std::int64_t features = 0;
  std::vector<Scaler> scalers;
  std::vector<Tree> trees;
  // A classifier has labels of one of these kinds; a regressor has none.
  std::vector<std::string> string_labels;
  std::vector<std::int64_t> integer_labels;

  bool is_classifier() const { return !string_labels.empty() || !integer_labels.empty(); }
};

// Throws std::runtime_error, naming the place in the file, unless it holds a well-formed forest.
Forest read(const std::filesystem::path& path);

// The model takes `X`. A classifier gives `label` and `probabilities`, a regressor `prediction`.
onnxdet::Model convert(const Forest& forest);

}  // namespace forest
