// Builds one random graph, fixed by a seed, through calls whose order and detours another seed decides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "onnxdet/onnxdet.hpp"

namespace testing {

class RandomGraph {
 public:
  static constexpr std::size_t step_count = 24;

  RandomGraph(std::uint32_t graph_seed, std::uint32_t order_seed)
      : order_(order_seed), g_("random", {.opset = 13 + static_cast<int>(graph_seed % 14), .seed = graph_seed % 3}) {
    std::mt19937 random(graph_seed);
    const auto below = [&](std::size_t count) { return static_cast<std::size_t>(random() % count); };
    for (std::size_t i = 0; i < step_count; ++i) {
      // Mostly recent operands, so that the outputs need much of the graph but not all of it.
      steps_.push_back({below(10), i + 1 - below(std::min<std::size_t>(i + 2, 3)), below(i + 2), below(6), below(6)});
    }
  }

  onnxdet::Model build() {
    values_.emplace_back(g_.add_input("x", type()));
    values_.emplace_back(g_.add_input("t_0", type()));
    values_.resize(2 + step_count);
    for (std::size_t done = 0; done < step_count;) {
      const std::size_t i = order_() % step_count;
      if (values_[2 + i] || !values_[steps_[i].left] || !values_[steps_[i].right]) continue;
      if (order_() % 3 == 0) take_detour();
      values_[2 + i] = add(steps_[i]);
      ++done;
    }
    for (const std::size_t back : {1U, 3U, 1U})
      g_.add_output("y" + std::to_string(outputs_++), values_[values_.size() - back].value());
    return g_.finish();
  }

 private:
  using Value = onnxdet::Value;

  struct Step {
    std::size_t kind, left, right, hint, scope;
  };

  static onnxdet::Type type() { return {onnxdet::DataType::Float, {"N", 2}}; }

  /// Equal on purpose to each other's suffixed forms, to an input, and to what inlining makes.
  static const char* word(std::size_t index) {
    constexpr const char* words[] = {"t", "t_0", "x", "y0", "t__1", "Add_out"};
    return words[index];
  }

  onnxdet::Function function(std::size_t depth) {
    using namespace onnxdet;
    const FunctionSignature signature{
        .name = "F" + std::to_string(depth), .inputs = {{"t", type()}, {"x", type()}}, .attributes = {{"alpha", 0.5F}}};
    return define_function(g_, signature, [&](FunctionBody& f) {
      const Value a = op::LeakyRelu(f.input("t"), {.alpha = f.attribute("alpha")}).hint("t");
      if (depth == 0) return a + op::Binarizer(f.input("x"));
      const Function inner = function(depth - 1);
      return Value(op::If(
          positive(a), [&] { return inner({a, f.input("x")}, {{"alpha", f.attribute("alpha")}}); },
          [&] { return f.input("x"); }));
    });
  }

  static Value positive(Value value) {
    return onnxdet::op::Greater(onnxdet::op::ReduceSum(value, {.keepdims = false}), 0);
  }

  Value add(const Step& step) {
    std::optional<onnxdet::ScopeGuard> scope;
    if (step.scope < 2) scope = g_.scope(word(step.scope));
    if (step.scope == 2) scope = g_.resume_scope("t_0");
    return compute(step, values_[step.left].value(), values_[step.right].value()).hint(word(step.hint));
  }

  Value compute(const Step& step, Value a, Value b) {
    using namespace onnxdet;
    switch (step.kind) {
      case 0: return op::Add(op::Tanh(a), op::Neg(b));
      case 1: return op::Softmax(a * 0.5) - b;
      case 2: return op::MatMul(a, g_.add_initializer("t", Tensor::of({0.5F, -1.0F, 0.25F, 1.0F}, {2, 2})));
      case 3: return op::Reshape(op::Transpose(a), {a.shape()[0], 2}) + b;
      case 4:
        return op::If(
            positive(a), [&] { return op::Sin(b).hint("t") * g_.add_initializer("t", Tensor::scalar(2.0F)); },
            [&] { return a; });
      case 5:
        return op::Loop(g_, {a, b},
                        [&](Value, const Values& carried) {
                          return op::LoopStep{.carried = {carried[1], op::Cos(carried[0] + b).hint("x")}};
                        },
                        {.m = 3})
            .carried[step.hint % 2];
      case 6: return function(step.hint % 3)({a, b});
      case 7: return function(step.scope % 3)({a, b}, {{"alpha", 2}});
      case 8: return op::Binarizer(a) + op::Dropout(b);
      default: {
        const Value result = g_.add_intermediate_variable(word(step.hint), type());
        g_.add_node("Max", {a, b}, {result});
        return result;
      }
    }
  }

  /// An abandoned step, a refused call, or a lambda that throws.
  void take_detour() {
    using namespace onnxdet;
    const Value x = values_[0].value();
    const std::size_t choice = order_() % 4;
    try {
      if (choice == 0) add({order_() % 10, 0, 1, order_() % 6, order_() % 6});
      if (choice == 1) op::Add(x * 0.5, op::Shape(x));
      if (choice == 2) g_.add_output("x", x);
      if (choice == 3)
        op::If(
            positive(x), [&] { return g_.add_input("late", type()); },
            []() -> Value { throw std::runtime_error("abandoned"); });
    } catch (const std::runtime_error&) {
      if (choice == 0) throw;
    }
  }

  std::mt19937 order_;
  onnxdet::GraphBuilder g_;
  std::vector<Step> steps_;
  std::vector<std::optional<Value>> values_;
  int outputs_ = 0;
};

}  // namespace testing
