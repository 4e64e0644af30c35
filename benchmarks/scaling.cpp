// Shows that unusual shapes of model cost no more than their size: ten times the work should take at most 15 times the
// CPU time and memory.
//
// Usage: benchmark_scaling [ROUNDS [SHAPE...]]. Each measurement has a process of its own, and the least of the rounds
// counts. The time is that of the step which the shape names; the memory also holds the model that the step is given.
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <onnxdet/edit.hpp>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "process_status.hpp"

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
