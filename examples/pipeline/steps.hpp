// The trained steps of a pipeline. Each converts itself in the declared style: every variable states its type.
//
// A column is `[N, width]`. A key numbers a category from 1, and key 0 means that it is missing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "columns.hpp"

namespace pipeline {

/// Numbers the strings of a vocabulary.
struct ValueToKey {
  std::string input, output;
  std::vector<std::string> vocabulary;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

/// The reverse. A missing key becomes the empty string.
struct KeyToValue {
  std::string input, output;
  std::vector<std::string> vocabulary;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

/// Lays numeric columns side by side.
struct Concatenate {
  std::vector<std::string> inputs;
  std::string output;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

struct LinearModel {
  std::vector<float> weights;
  float bias;
};

/// Gives `<output>Score`, and as `<output>` key 2 above the threshold and otherwise key 1.
struct BinaryScorer {
  std::string input, output;
  LinearModel model;
  float threshold;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

/// One binary model a class. Gives `<output>Score`, and as `<output>` the key of the best class.
struct OneVersusAll {
  enum class Form : std::uint8_t { Raw, Probabilities, Softmax };

  std::string input, output;
  std::vector<LinearModel> models;
  Form form;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

/// Runs the user's own C++ on a column, which no graph can do.
struct CustomMapping {
  std::string input, output;

  void operator()(onnxdet::GraphBuilder& g, Columns& columns) const;
};

}  // namespace pipeline
