// The benchmark's models, built with the library. Each function goes from an empty builder to the bytes.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <onnxdet/forest.hpp>
#include <onnxdet/onnxdet.hpp>
#include <string>
#include <vector>

namespace workloads {

using namespace onnxdet;

/// The newest that Debian's libonnx can check.
inline constexpr int opset = 17;
inline constexpr std::array<float, 16> weight{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
inline constexpr std::array<float, 4> bias{1, 2, 3, 4};

/// Leads from an `["N",4]` input to the output.
using Body = std::function<Value(GraphBuilder&, Value)>;

inline std::string build(const char* name, const Target& target, const Body& body) {
  const Model model = [&] {
    GraphBuilder g(name, {.opset = opset, .target = target});
    g.add_output("y", body(g, g.add_input("x", {DataType::Float, {"N", 4}})));
    return g.finish();
  }();
  return model.serialize();
}

inline std::string build(const char* name, const Body& body) { return build(name, {}, body); }

inline std::string layers_for(const Target& target, std::size_t nodes) {
  return build("layers", target, [&](GraphBuilder& g, Value x) {
    for (std::size_t i = 0; i < nodes / 3; ++i) {
      const Value w = g.add_initializer("weight", Tensor::of(weight, {4, 4}));
      const Value b = g.add_initializer("bias", Tensor::of(bias));
      x = op::Relu(op::Add(op::MatMul(x, w), b)).hint("hidden");
    }
    return x;
  });
}

inline std::string layers(std::size_t nodes) { return layers_for({}, nodes); }

inline std::string one_hint(std::size_t count) {
  return build("one_hint", [&](GraphBuilder&, Value x) {
    for (std::size_t i = 0; i < count; ++i) x = op::Relu(x).hint("t");
    return x;
  });
}

/// Every other hint is one that the hints before it have been given as a name.
inline std::string lookalike_hints(std::size_t count) {
  return build("lookalike_hints", [&](GraphBuilder&, Value x) {
    for (std::size_t i = 0; i < count; ++i) x = op::Relu(x).hint(i % 2 == 0 ? "t" : "t_" + std::to_string(i / 2));
    return x;
  });
}

inline std::string scopes(std::size_t count) {
  return build("scopes", [&](GraphBuilder& g, Value x) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto scope = g.scope("layer");
      x = op::Relu(x);
    }
    return x;
  });
}

inline std::string wide_concat(std::size_t count) {
  return build("wide_concat", [&](GraphBuilder&, Value x) {
    std::vector<Value> parts;
    parts.reserve(count);
    for (std::size_t i = 0; i < count; ++i) parts.push_back(op::Relu(x));
    return op::Concat(parts, 0);
  });
}

inline std::string subgraphs(std::size_t count) {
  return build("subgraphs", [&](GraphBuilder& g, Value x) {
    const Value flag = g.add_input("flag", {DataType::Bool, {}});
    for (std::size_t i = 0; i < count / 2; ++i) x = op::If(flag, [&] { return op::Relu(x); }, [&] { return -x; });
    return x;
  });
}

/// Attention and a feed-forward part on `["B","S",4]`, in scopes. A block has 25 nodes.
inline std::string transformer_for(const Target& target, std::size_t nodes) {
  return build("transformer", target, [&](GraphBuilder& g, Value) {
    Value x = g.add_input("tokens", {DataType::Float, {"B", "S", 4}});
    const auto linear = [&](const char* name, Value input) {
      const auto scope = g.scope(name);
      return op::MatMul(input, g.add_initializer("weight", Tensor::of(weight, {4, 4})));
    };
    const auto heads = [](Value input, std::initializer_list<int> order) {
      return op::Transpose(op::Reshape(input, {input.shape()[0], input.shape()[1], 2, 2}), {.perm = order});
    };
    const auto normalized = [&](Value input) {
      return op::LayerNormalization(input, g.add_initializer("gain", Tensor::of(bias)));
    };
    for (std::size_t i = 0; i < nodes / 25; ++i) {
      const auto scope = g.scope("block");
      const Value input = normalized(x);
      const Value scores =
          op::MatMul(heads(linear("query", input), {0, 2, 1, 3}), heads(linear("key", input), {0, 2, 3, 1}));
      const Value mixed = op::MatMul(op::Softmax(scores * 0.7), heads(linear("value", input), {0, 2, 1, 3}));
      x = x +
          linear("output", op::Reshape(op::Transpose(mixed, {.perm = {0, 2, 1, 3}}), {x.shape()[0], x.shape()[1], 4}));
      const Value wide = linear("up", normalized(x));
      x = x + linear("down", wide * op::Sigmoid(wide));
    }
    return x;
  });
}

inline std::string transformer(std::size_t nodes) { return transformer_for({}, nodes); }

/// Full trees of 1,023 nodes, as a trained model's arrays would hold them.
struct Trees {
  explicit Trees(std::size_t nodes) {
    for (std::int64_t i = 0; i < static_cast<std::int64_t>((nodes + 1022) / 1023 * 1023); ++i) {
      const std::int64_t id = i % 1023;
      const bool leaf = id >= 511;
      tree.push_back(i / 1023);
      node.push_back(id);
      feature.push_back(i % 4);
      yes.push_back(leaf ? 0 : 2 * id + 1);
      no.push_back(leaf ? 0 : 2 * id + 2);
      mode.emplace_back(leaf ? "LEAF" : "BRANCH_LEQ");
      threshold.push_back(static_cast<float>(i));
      if (!leaf) continue;
      leaf_tree.push_back(i / 1023);
      leaf_node.push_back(id);
      leaf_target.push_back(0);
      leaf_weight.push_back(static_cast<float>(id));
    }
  }

  std::vector<std::int64_t> tree, node, feature, yes, no, leaf_tree, leaf_node, leaf_target;
  std::vector<float> threshold, leaf_weight;
  std::vector<std::string> mode;
};

inline std::string forest(const Trees& trees) {
  return build("forest", [&](GraphBuilder&, Value x) {
    return op::TreeEnsembleRegressor(x, {.n_targets = 1,
                                         .nodes_falsenodeids = trees.no,
                                         .nodes_featureids = trees.feature,
                                         .nodes_modes = trees.mode,
                                         .nodes_nodeids = trees.node,
                                         .nodes_treeids = trees.tree,
                                         .nodes_truenodeids = trees.yes,
                                         .nodes_values = trees.threshold,
                                         .target_ids = trees.leaf_target,
                                         .target_nodeids = trees.leaf_node,
                                         .target_treeids = trees.leaf_tree,
                                         .target_weights = trees.leaf_weight});
  });
}

/// The same trees as a description. Its thresholds are doubles that must be rounded, and no leaf is 0.
inline Forest describe(const Trees& trees) {
  Forest forest;
  for (std::size_t i = 0; i < trees.node.size(); ++i) {
    const std::int64_t id = trees.node[i];
    Forest::Tree& tree = id == 0 ? forest.trees.emplace_back() : forest.trees.back();
    if (trees.mode[i] == "LEAF") {
      tree.leaves.push_back({id, {static_cast<double>(id)}});
    } else {
      const double threshold = std::nextafter(static_cast<double>(trees.threshold[i]), 1e300);
      tree.splits.push_back({.id = id,
                             .feature = trees.feature[i],
                             .threshold = threshold,
                             .if_true = trees.yes[i],
                             .if_false = trees.no[i]});
    }
  }
  return forest;
}

inline std::string described_forest(const Forest& forest) {
  return build("forest", [&](GraphBuilder&, Value x) { return predict_scores(x, forest); });
}

}  // namespace workloads
