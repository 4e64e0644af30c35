// Running models, and comparing their numbers.
#include <onnxdet/load.hpp>
#include <onnxdet/run.hpp>

#include "calls.hpp"

namespace onnxdet::python {
namespace {

using Sizes = std::map<std::string, std::int64_t>;
using Bounds = std::map<std::string, std::pair<double, double>>;
using Tolerance = std::optional<double>;

RandomOptions to_random_options(const Sizes& sizes, std::optional<std::int64_t> default_size, std::uint64_t seed,
                                const Bounds& ranges, nb::handle given) {
  RandomOptions options{sizes, default_size, seed, {}, to_named_data(given)};
  for (const auto& [name, bounds] : ranges) options.ranges[name] = {bounds.first, bounds.second};
  return options;
}

Runner make_runner(const Model& model, const Names& values, bool optimize, int threads) {
  return long_call([&] { return Runner(model, {{values.begin(), values.end()}, {optimize, threads}}); });
}

DataOut run_once(const Runner& runner, const DataLike& inputs) {
  return from_named_data(long_call([&](const NamedData& data) { return runner.run(data); }, to_named_data(inputs)));
}

void bind_runs(nb::module_& module) {
  nb::class_<Runner>(module, "Runner", "A model that is prepared once, for many runs on the installed onnxruntime.")
      .def(
          "__init__",
          [](Runner* self, const Model& model, const Names& values, bool optimize, int threads) {
            new (self) Runner(make_runner(model, values, optimize, threads));
          },
          "model"_a, nb::kw_only(), "values"_a = nb::tuple(), "optimize"_a = false, "threads"_a = 1,
          "`values` names inner values to give after the outputs.")
      .def("run", run_once, "inputs"_a, "The outputs by name. The inputs are checked against the model first.")
      .def(
          "random_inputs",
          [](const Runner& self, const Sizes& sizes, std::optional<std::int64_t> default_size, std::uint64_t seed,
             const Bounds& ranges, const DataLike& given) {
            return from_named_data(long_call([&](const RandomOptions& options) { return self.random_inputs(options); },
                                             to_random_options(sizes, default_size, seed, ranges, given)));
          },
          nb::kw_only(), "sizes"_a = nb::dict(), "default_size"_a = nb::none(), "seed"_a = 0, "ranges"_a = nb::dict(),
          "given"_a = nb::none(), "Like the function `random_inputs`, but it tries sizes until the model runs.");
  module.def(
      "run",
      [](const Model& model, const DataLike& inputs, const Names& values, bool optimize, int threads) {
        return run_once(make_runner(model, values, optimize, threads), inputs);
      },
      "model"_a, "inputs"_a, nb::kw_only(), "values"_a = nb::tuple(), "optimize"_a = false, "threads"_a = 1,
      "Runs a model once, and returns its outputs and the named inner values. Without `optimize` each node runs as it "
      "is written.");
  module.def("runtime_version", runtime_version, "Of the installed onnxruntime.");
  module.def(
      "random_inputs",
      [](const Model& model, const Sizes& sizes, std::optional<std::int64_t> default_size, std::uint64_t seed,
         const Bounds& ranges, const DataLike& given) {
        return from_named_data(
            long_call(random_inputs, model, to_random_options(sizes, default_size, seed, ranges, given)));
      },
      "model"_a, nb::kw_only(), "sizes"_a = nb::dict(), "default_size"_a = nb::none(), "seed"_a = 0,
      "ranges"_a = nb::dict(), "given"_a = nb::none(),
      "Seeded inputs that are the same on every machine. `sizes` fixes symbols, and `ranges` bounds inputs.");
  module.def(
      "load_test_data",
      [](const Model& model, const std::filesystem::path& folder) {
        const TestData data = load_test_data(model, folder);
        return std::pair(from_named_data(data.inputs), from_named_data(data.outputs));
      },
      "model"_a, "folder"_a, "The inputs and the expected outputs in a folder of input_N.pb and output_N.pb.");
  module.def(
      "save_test_data",
      [](const Model& model, const DataLike& inputs, const DataLike& outputs, const std::filesystem::path& folder) {
        save_test_data(model, {to_named_data(inputs).tensors(), to_named_data(outputs).tensors()}, folder);
      },
      "model"_a, "inputs"_a, "outputs"_a, "folder"_a,
      "Writes one run, in place of the folder's input_N.pb and output_N.pb.");
  module.def(
      "calibrate",
      [](const Model& model, const nb::typed<nb::iterable, DataLike>& given, int threads,
         const OperatorsLike& operators) {
        std::vector<NamedData> samples;
        for (const nb::handle sample : given) samples.push_back(to_named_data(sample));
        std::map<std::string, std::pair<float, float>> pairs;
        for (const auto& [name, range] :
             long_call(calibrate, model, samples, CalibrationOptions{to_operators(operators), {.threads = threads}}))
          pairs[name] = {range.low, range.high};
        return pairs;
      },
      "model"_a, "samples"_a, nb::kw_only(), "threads"_a = 1, "operators"_a = nb::none(),
      "The least and the greatest number of each float value over the sample inputs.");
}

void bind_reports(nb::module_& module) {
  nb::class_<TensorComparison>(module, "TensorComparison", "True if the two agree. Its repr says where they do not.")
      .def_ro("differing_elements", &TensorComparison::differing_elements)
      .def_ro("largest_difference", &TensorComparison::largest_difference)
      .def_ro("worst_index", &TensorComparison::worst_index)
      .def("__bool__", [](const TensorComparison& self) { return self.agrees; })
      .def("__repr__", text_of<TensorComparison>);
  nb::class_<Culprit>(module, "Culprit", "A value that goes wrong, though what its node reads does not.")
      .def_ro("value", &Culprit::value)
      .def_ro("node", &Culprit::node)
      .def_ro("expected_value", &Culprit::expected_value)
      .def_ro("iterations", &Culprit::iterations)
      .def("__repr__", text_of<Culprit>);
  nb::class_<RunComparison>(module, "RunComparison",
                            "True if all that was compared agrees. Its repr names the first values that do not.")
      .def_prop_ro(
          "compared",
          [](const RunComparison& self) {
            nb::typed<nb::dict, std::string, TensorComparison> by_name;
            for (const auto& [name, comparison] : self.compared) by_name[nb::cast(name)] = comparison;
            return by_name;
          },
          "How each output or recorded value compares.")
      .def_ro("culprits", &RunComparison::culprits)
      .def_ro("is_inconclusive", &RunComparison::is_inconclusive)
      .def_ro("is_due_to_optimizer", &RunComparison::is_due_to_optimizer)
      .def_prop_ro(
          "inputs", [](const RunComparison& self) { return from_named_data(self.inputs); },
          "Those that show the difference.")
      .def("__bool__", [](const RunComparison& self) { return self.agrees; })
      .def("__repr__", text_of<RunComparison>);
  nb::class_<LayerError>(module, "LayerError",
                         "How one value of the second model compares with its counterpart in the first.")
      .def_ro("value", &LayerError::value)
      .def_ro("expected_value", &LayerError::expected_value)
      .def_ro("op", &LayerError::op)
      .def_ro("relative_error", &LayerError::relative_error)
      .def_ro("cosine", &LayerError::cosine)
      .def("__repr__", text_of<LayerError>);
}

void bind_comparisons(nb::module_& module) {
  module.def(
      "compare_tensors",
      [](const AnyObject& actual, const AnyObject& expected, Tolerance absolute, Tolerance relative) {
        return compare_tensors(to_datum(actual), to_datum(expected), {absolute, relative});
      },
      "actual"_a, "expected"_a, nb::kw_only(), "absolute"_a = nb::none(), "relative"_a = nb::none(),
      "Whether two arrays hold the same numbers, within tolerances that suit their type.");
  module.def(
      "compare_runs",
      [](const Model& first, const Model& second, const DataLike& inputs, Tolerance absolute, Tolerance relative,
         bool optimize, bool also_optimized) {
        return long_call(compare_runs, first, second, to_named_data(inputs),
                         CompareOptions{{absolute, relative}, {optimize}, also_optimized});
      },
      "first"_a, "second"_a, "inputs"_a, nb::kw_only(), "absolute"_a = nb::none(), "relative"_a = nb::none(),
      "optimize"_a = false, "also_optimized"_a = true,
      "Compares the outputs of two models, and if they differ, finds the values at which that starts.");
  module.def(
      "compare_random_runs",
      [](const Model& first, const Model& second, const Sizes& sizes, std::optional<std::int64_t> default_size,
         std::uint64_t seed, const Bounds& ranges, const DataLike& given, Tolerance absolute, Tolerance relative,
         bool optimize, bool also_optimized) {
        return long_call(compare_random_runs, first, second,
                         to_random_options(sizes, default_size, seed, ranges, given),
                         CompareOptions{{absolute, relative}, {optimize}, also_optimized});
      },
      "first"_a, "second"_a, nb::kw_only(), "sizes"_a = nb::dict(), "default_size"_a = nb::none(), "seed"_a = 0,
      "ranges"_a = nb::dict(), "given"_a = nb::none(), "absolute"_a = nb::none(), "relative"_a = nb::none(),
      "optimize"_a = false, "also_optimized"_a = true, "The same on several seeded sets of inputs.");
  module.def(
      "compare_activations",
      [](const Model& model, const DataLike& inputs, const DataLike& recorded, Tolerance absolute, Tolerance relative,
         bool optimize) {
        return long_call(compare_activations, model, to_named_data(inputs), to_named_data(recorded),
                         CompareOptions{{absolute, relative}, {optimize}});
      },
      "model"_a, "inputs"_a, "recorded"_a, nb::kw_only(), "absolute"_a = nb::none(), "relative"_a = nb::none(),
      "optimize"_a = false, "Compares inner values with what the model's source computed for them.");
  module.def(
      "compare_layers",
      [](const Model& first, const Model& second, const DataLike& inputs, bool optimize) {
        return long_call(compare_layers, first, second, to_named_data(inputs), RuntimeOptions{optimize});
      },
      "first"_a, "second"_a, "inputs"_a, nb::kw_only(), "optimize"_a = false,
      "The error after each layer, the largest first, for models that are meant to differ a little.");
  module.def(
      "find_non_finite",
      [](const Model& model, const DataLike& inputs, bool optimize) {
        return long_call(find_non_finite, model, to_named_data(inputs), RuntimeOptions{optimize});
      },
      "model"_a, "inputs"_a, nb::kw_only(), "optimize"_a = false, "The nodes at which a NaN or an infinity starts.");
}

}  // namespace

void bind_running(nb::module_& module) {
  bind_reports(module);
  bind_runs(module);
  bind_comparisons(module);
}

}  // namespace onnxdet::python
