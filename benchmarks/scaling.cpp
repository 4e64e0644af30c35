// Shows that unusual shapes of model cost no more than their size: ten times the work should take at most 15 times the
// CPU time and memory.
//
// Usage: benchmark_scaling [ROUNDS [SHAPE...]]. Each measurement has a process of its own, and the least of the rounds
// counts. The time is that of the step which the shape names; the memory also holds the model that the step is given.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <onnxdet/edit.hpp>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>
#include <onnxdet/rewrite.hpp>
#include <onnxdet/simplify.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "process_status.hpp"

#ifdef ONNXDET_HAS_ONNXRUNTIME
#include <onnxdet/run.hpp>
#endif

namespace scaling {

using namespace onnxdet;

/// What is timed.
using Step = std::function<void()>;

Type list_of(const Dim& size) { return {DataType::Float, {size}}; }

std::string numbered(const char* stem, int number) { return stem + std::to_string(number); }

Function unary(GraphBuilder& g, const std::string& name, const std::function<Value(Value)>& body) {
  return define_function(g, {.name = name, .inputs = {{"x", list_of("A")}}},
                         [&](FunctionBody& f) { return body(f.input("x")); });
}

Value chain(Value value, int nodes) {
  for (int i = 0; i < nodes; ++i) value = op::Relu(value);
  return value;
}

/// Inputs that each have a symbol of their own.
Values symbolic_inputs(GraphBuilder& g, const char* stem, int count) {
  Values inputs;
  for (int i = 0; i < count; ++i) inputs.push_back(g.add_input(numbered("x", i), list_of(Dim(numbered(stem, i)))));
  return inputs;
}

Model model_of(GraphBuilder& g, const Values& outputs) {
  int number = 0;
  for (const Value& output : outputs) g.add_output(numbered("y", number++), output);
  return g.finish();
}

Model shared_callee(int size) {
  GraphBuilder g("g");
  const Function large = unary(g, "Large", [&](Value x) { return chain(x, size); });
  Value value = g.add_input("x", list_of("N"));
  for (int i = 0; i < size; ++i) value = unary(g, numbered("F", i), [&](Value x) { return large({x}); })({value});
  return model_of(g, value);
}

Model many_callees(int size) {
  GraphBuilder g("g");
  const Function outer = unary(g, "Outer", [&](Value value) {
    for (int i = 0; i < size; ++i) value = unary(g, numbered("F", i), [](Value x) { return -x; })({value});
    return value;
  });
  return model_of(g, outer({g.add_input("x", list_of("N"))}));
}

Model twin_calls(int size) {
  GraphBuilder g("g");
  const auto body = [&](Value x) { return chain(x, size); };
  unary(g, "F", body);
  const Function twin = unary(g, "F", body);
  Value value = g.add_input("x", list_of("N"));
  for (int i = 0; i < size; ++i) value = twin({value});
  return model_of(g, value);
}

Model many_parameters(int size) {
  GraphBuilder g("g");
  FunctionSignature signature{.name = "F"};
  for (int i = 0; i < size; ++i) signature.inputs.push_back({numbered("p", i), list_of(Dim(numbered("P", i)))});
  const Function function = define_function(g, signature, [&](FunctionBody& f) {
    Values results;
    for (const FunctionInput& input : signature.inputs) results.push_back(-f.input(input.name));
    return results;
  });
  const Values inputs = symbolic_inputs(g, "N", size);
  return model_of(g, function(std::vector<Operand>(inputs.begin(), inputs.end())));
}

Model many_carried(int size) {
  GraphBuilder g("g");
  const Values inputs = symbolic_inputs(g, "N", size);
  const auto step = [](Value, const Values& carried) { return op::LoopStep{.carried = carried}; };
  return model_of(g, op::Loop(g, std::vector<op::Carried>(inputs.begin(), inputs.end()), step, {.m = 3}).carried);
}

Model many_symbols(int size) {
  GraphBuilder g("g");
  Values outputs;
  for (const Value& input : symbolic_inputs(g, "S", size)) outputs.push_back(-input);
  return model_of(g, outputs);
}

Model growing_cache(int calls) {
  GraphBuilder g("g");
  const Function layer = unary(g, "Layer", [](Value cache) { return chain(op::Pad(cache, {0, 1}), 1000); });
  Value cache = g.add_input("x", list_of("N"));
  for (int i = 0; i < calls; ++i) cache = layer({cache});
  return model_of(g, cache);
}

template <Model (*Make)(int)>
Step building(int size) {
  return [size] { Make(size).digest(); };
}

template <Model (*Make)(int)>
Step checking(int size) {
  return [model = Make(size)] {
    for (const Finding& finding : check(model)) throw std::runtime_error(finding.message);
  };
}

Step embedding(int size) {
  return [size, model = many_symbols(size)] {
    GraphBuilder g("g");
    const Values inputs = symbolic_inputs(g, "N", size);
    model_of(g, embed(g, "part", model, std::vector<Slot>(inputs.begin(), inputs.end())));
  };
}

Step asking_types(int size) {
  return [size, model = many_symbols(size)] {
    for (int i = 0; i < size; ++i) {
      if (!model.type_of(numbered("y", i))) throw std::runtime_error("an output has no type");
    }
  };
}

/// Adds `size` layers to a hand-written host, each from one of its inputs to an output that it has only declared.
template <bool InOneCall>
Step appending(int size) {
  onnx::ModelProto host;
  host.set_ir_version(10);
  host.add_opset_import()->set_version(21);
  for (int i = 0; i < size; ++i) {
    onnx::ValueInfoProto& input = *host.mutable_graph()->add_input();
    input.set_name(numbered("x", i));
    *input.mutable_type() = to_proto(list_of("batch"));
    host.mutable_graph()->add_output()->set_name(numbered("y", i));
  }
  return [size, host]() mutable {
    const int layers = InOneCall ? size : 1;
    for (int first = 0; first < size; first += layers) {
      GraphBuilder g("part");
      for (int i = first; i < first + layers; ++i)
        g.add_output(numbered("y", i), chain(g.add_input(numbered("x", i), list_of("N")), 2));
      append_to(host, g);
    }
  };
}

/// Inserts a node after every tenth of 10 n.
Step replacing(int size) {
  GraphBuilder g("g");
  return [model = model_of(g, chain(g.add_input("x", list_of("N")), 10 * size))] {
    Editor edit(model);
    const std::vector<NodeView> nodes = model.nodes();
    for (std::size_t i = 0; i < nodes.size(); i += 10) edit.replace(nodes[i].output(0), -edit[nodes[i].output(0)]);
    edit.finish();
  };
}

/// Three Gathers by a permutation, one upon the other, of a square weight of about `elements`.
Model stacked_gathers(int elements) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(elements)));
  std::vector<float> numbers(side * side);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  std::vector<std::int64_t> order(side);
  std::iota(order.rbegin(), order.rend(), 0);
  GraphBuilder g("g");
  Value value = g.add_initializer("w", Tensor::of(numbers, {side, side}));
  for (int i = 0; i < 3; ++i) value = op::Gather(value, Tensor::of(order), {.axis = 1});
  return model_of(g, g.add_input("x", list_of(side)) + value);
}

Model repeated_string(int size) {
  const auto count = static_cast<std::size_t>(size);
  GraphBuilder g("g");
  const Value word = g.add_initializer("word", Tensor::of({std::string(1000 * count, 'a')}));
  return model_of(g, op::Gather(word, Tensor::of(std::vector<std::int64_t>(count))));
}

Model wide_split(int size) {
  GraphBuilder g("g");
  Values outputs;
  for (const Value& part : op::Split(g.add_input("x", list_of(size)), {.num_outputs = size}))
    outputs.push_back(op::Relu(part));
  return model_of(g, outputs);
}

template <Model (*Make)(int)>
Step simplifying(int size) {
  return [model = Make(size)] { simplify(model).model.digest(); };
}

Step extracting(int size) {
  return [size, model = wide_split(size)] { extract(model, {"x"}, {numbered("y", size - 1)}); };
}

Step converting(int size) {
  return [model = wide_split(size)] { convert_opset(model, 12); };
}

Step setting_inputs(int size) {
  GraphBuilder g("g");
  const Values inputs = symbolic_inputs(g, "N", 2);
  const Values parts = std::vector<Value>(static_cast<std::size_t>(size), inputs[0]);
  return [model = model_of(g, op::Concat(std::vector<Operand>(parts.begin(), parts.end()), 0))] {
    Editor edit(model);
    const NodeView concat = model.nodes("Concat").front();
    for (std::size_t i = 0; i < concat.input_count(); ++i) edit.set_input(concat, i, model.value("x1"));
    edit.finish();
  };
}

Step setting_dims(int size) {
  return [size, model = many_symbols(size)] {
    Editor edit(model);
    for (int i = 0; i < size; ++i) edit.set_dim(numbered("S", i), 8);
    edit.finish();
  };
}

Step setting_metadata(int size) {
  return [size, model = many_symbols(1)] {
    Editor edit(model);
    for (int i = 0; i < size; ++i) edit.set_metadata(model, numbered("key", i), "value");
    edit.finish();
  };
}

Step rewriting(int size) {
  GraphBuilder g("g");
  Value x = g.add_input("x", {DataType::Float, {2, 3, 4}});
  for (int i = 0; i < size; ++i) x = op::Transpose(x, {.perm = {1, 2, 0}});
  g.add_output("y", x);
  const auto merge = [](Match& match) {
    const std::optional<NodeView> first = match.node().input(0).producer();
    if (!first) return;
    std::vector<std::int64_t> order;
    for (const std::int64_t axis : match.node().attribute("perm")->as_ints())
      order.push_back(first->attribute("perm")->as_ints()[static_cast<std::size_t>(axis)]);
    match.replace(op::Transpose(match[first->input(0)], {.perm = order}));
  };
  return [merge, model = g.finish()] {
    if (rewrite(model, {{"merge", "Transpose", merge}}).model.node_count() != 1) std::abort();
  };
}

#ifdef ONNXDET_HAS_ONNXRUNTIME
/// Every value of the chains is another, so that no node finds its like at once.
Step comparing_runs(int size) {
  const auto make = [size](bool is_negated) {
    GraphBuilder g("g");
    const Value x = g.add_input("x", list_of(4));
    Value value = is_negated ? op::Neg(x) : op::Abs(x);
    for (int i = 1; i < size; ++i) value = value * 1.001F;
    return model_of(g, value);
  };
  return [first = make(false), second = make(true)] {
    NamedData inputs;
    inputs.set("x", Tensor::of({1.0F, 2.0F, 3.0F, 4.0F}));
    if (compare_runs(first, second, inputs).culprits.size() != 1) throw std::runtime_error("there is not one cause");
  };
}
#endif

struct Workload {
  const char* name;
  const char* description;
  int size;  ///< The larger one.
  Step (*prepare)(int size);
};

constexpr Workload workloads[] = {
    {"shared_callee", "n functions that each call one function of n nodes", 3000, building<shared_callee>},
    {"check_shared_callee", "the same, checked", 3000, checking<shared_callee>},
    {"many_callees", "one function that calls n others", 5000, building<many_callees>},
    {"twin_calls", "n calls of a function of n nodes that is defined twice", 3000, building<twin_calls>},
    {"many_parameters", "a function with n symbolic parameters", 20000, building<many_parameters>},
    {"many_carried", "a Loop with n carried values", 10000, building<many_carried>},
    {"check_many_carried", "the same, checked", 10000, checking<many_carried>},
    {"growing_cache", "n calls of a function of 1,000 nodes on a growing cache", 600, building<growing_cache>},
    {"check_growing_cache", "the same, checked", 600, checking<growing_cache>},
    {"embed", "`embed` of a model with n symbols", 20000, embedding},
    {"replace", "an `Editor` makes n replacements in 10 n nodes", 100000, replacing},
    {"set_input", "`Editor::set_input` on each of a Concat's n inputs", 50000, setting_inputs},
    {"set_dim", "`Editor::set_dim` for each of n symbols", 50000, setting_dims},
    {"set_metadata", "`Editor::set_metadata` for n keys", 50000, setting_metadata},
    {"rewrite", "`rewrite` of a chain of n Transposes, by a rule that merges two", 100000, rewriting},
    {"extract_split", "`extract` from a Split with n outputs that each have a reader", 100000, extracting},
    {"convert_split", "the same model, converted to opset 12", 100000, converting},
    {"simplify_split", "the same model, simplified", 100000, simplifying<wide_split>},
    {"simplify_gathers", "`simplify` of three stacked Gathers of a weight of n elements", 169000,
     simplifying<stacked_gathers>},
    {"simplify_string", "`simplify` of a Gather that repeats a string of n kB n times", 250,
     simplifying<repeated_string>},
#ifdef ONNXDET_HAS_ONNXRUNTIME
    {"compare_runs", "`compare_runs` of two chains of n nodes that differ in the first", 3000, comparing_runs},
#endif
    {"type_of", "`type_of` for each of n values", 20000, asking_types},
    {"append", "`append_to` of n layers in one call", 5000, appending<true>},
    {"append_each", "the same with a call for each, which reads the whole host", 500, appending<false>}};

struct Cost {
  double seconds;
  double kib;
};

Cost measure_here(const Workload& workload, int size) {
  workload.prepare(2)();  // Loads the code, and makes the library's tables.
  const double kib_before = process_status_kib("VmRSS:");
  const Step step = workload.prepare(size);
  const std::clock_t start = std::clock();
  step();
  return {static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, process_status_kib("VmHWM:") - kib_before};
}

Cost measure_in_child(const Workload& workload, int size) {
  int ends[2];
  if (pipe(ends) != 0) throw std::runtime_error("cannot make a pipe");
  Cost cost{};
  const pid_t child = fork();
  if (child == 0) {
    // A shape that has come to need far more memory fails, and does not take the machine with it.
    const rlimit memory{rlim_t{3} << 30U, rlim_t{3} << 30U};
    setrlimit(RLIMIT_DATA, &memory);
    cost = measure_here(workload, size);
    std::_Exit(write(ends[1], &cost, sizeof cost) == sizeof cost ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &cost, sizeof cost) == sizeof cost;
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  if (!answered) throw std::runtime_error(std::string(workload.name) + " failed");
  return cost;
}

Cost least_of(int rounds, const Workload& workload, int size) {
  Cost least = measure_in_child(workload, size);
  for (int round = 1; round < rounds; ++round) {
    const Cost cost = measure_in_child(workload, size);
    least = {std::min(least.seconds, cost.seconds), std::min(least.kib, cost.kib)};
  }
  return least;
}

void report(int rounds, const std::vector<std::string>& chosen) {
  for (const std::string& name : chosen) {
    if (std::ranges::none_of(workloads, [&](const Workload& workload) { return name == workload.name; }))
      throw std::runtime_error("there is no shape " + name);
  }
  std::cout << "| shape | n | ms | times that of n/10 | peak MB | times that of n/10 |\n"
            << "| --- | ---: | ---: | ---: | ---: | ---: |\n"
            << std::fixed << std::setprecision(1);
  for (const Workload& workload : workloads) {
    if (!chosen.empty() && std::ranges::find(chosen, workload.name) == chosen.end()) continue;
    std::cout.flush();  // A child would write what is buffered again.
    const Cost small = least_of(rounds, workload, workload.size / 10);
    const Cost large = least_of(rounds, workload, workload.size);
    std::cout << "| " << workload.description << " | " << workload.size << " | " << large.seconds * 1e3 << " | "
              << large.seconds / small.seconds << " | " << large.kib * 1024 / 1e6 << " | " << large.kib / small.kib
              << " |\n";
  }
}

}  // namespace scaling

int main(int argc, char** argv) try {
  scaling::report(argc > 1 ? std::stoi(argv[1]) : 5, std::vector<std::string>(argv + std::min(argc, 2), argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
