// `onnxdet run`: a model's results on onnxruntime. It also does the running for `diff --run`.
#include <iostream>
#include <onnxdet/load.hpp>
#include <sstream>

#include "assignment.hpp"
#include "files.hpp"
#include "json.hpp"
#include "running.hpp"

#ifdef ONNXDET_HAS_ONNXRUNTIME
#include <onnxdet/run.hpp>
#endif

namespace onnxdet::cli {
namespace {

struct RunRequest {
  std::string path;
  RunArguments run;
  std::vector<std::string> values;
  bool finds_non_finite = false;
  bool json = false;
};

#ifdef ONNXDET_HAS_ONNXRUNTIME

InputRange range_in(const Assignment& assignment) {
  std::istringstream bounds(assignment.value);
  InputRange range;
  char colon = 0;
  if (!(bounds >> range.low >> colon >> range.high) || colon != ':' || !bounds.eof())
    throw Unusable(assignment.written + ": expected two numbers, as in x=0:256");
  return range;
}

struct RunData {
  RandomOptions random;
  std::map<std::string, Tensor> expected{};
};

RunData data_for(const Model& model, const RunArguments& arguments) {
  RunData data{{.default_size = arguments.default_size, .seed = arguments.seed}};
  for (const Assignment& size : Assignment::all_in("--dim", arguments.sizes, "N=8"))
    data.random.sizes[size.name] = size.size();
  for (const std::string& text : arguments.ranges) {
    const Assignment range("--range", text, "x=0:256");
    data.random.ranges[range.name] = range_in(range);
  }
  if (arguments.sample.empty() && arguments.named_inputs.empty()) return data;
  TestData files = read_sample(model, arguments.sample, arguments.named_inputs);
  for (const ValueView& input : model.graph().inputs()) {
    if (!files.inputs.contains(input.name()) && !input.default_value())
      std::cerr << "note: there is no file for " << in_quotes(input.name()) << ", so it is random\n";
  }
  data.random.given = files.inputs;
  data.expected = std::move(files.outputs);
  return data;
}

/// The first elements of a tensor that is too large to be shown whole, or of a sequence.
std::string preview(const Datum& datum) {
  constexpr std::size_t shown = 8;
  std::string line = to_string(datum);
  if (datum.kind() == Datum::Kind::Sequence && !datum.elements().empty())
    return line + ", first " + preview(datum.elements().front());
  if (!datum.is_tensor() || datum.tensor().element_count() <= shown) return line;
  const std::string start = to_string(datum.tensor().reshape({datum.tensor().element_count()}).slice(0, 0, shown));
  const std::size_t open = start.find('{');
  return line + " " + start.substr(open, start.size() - open - 1) + ", ...}";
}

/// A tensor's elements are one flat list.
Json as_json(const Datum& datum) {
  if (datum.kind() == Datum::Kind::None) return nullptr;
  if (datum.kind() == Datum::Kind::Map) return {{"keys", as_json(datum.keys())}, {"values", as_json(datum.values())}};
  Json list = Json::array();
  if (!datum.is_tensor()) {
    for (const Datum& element : datum.elements()) list.push_back(as_json(element));
    return list;
  }
  const Tensor& tensor = datum.tensor();
  for (const Dim& size : tensor.shape()) list.push_back(size.size());
  const DataType dtype = tensor.dtype();
  const Json data = dtype == DataType::String   ? Json(std::vector(tensor.strings().begin(), tensor.strings().end()))
                    : dtype == DataType::Bool   ? Json(tensor.values<bool>())
                    : dtype == DataType::UInt64 ? Json(tensor.values<std::uint64_t>())
                    : is_integer(dtype)         ? Json(tensor.cast(DataType::Int64).values<std::int64_t>())
                                                : Json(tensor.cast(DataType::Double).values<double>());
  return {{"dtype", to_string(dtype)}, {"shape", std::move(list)}, {"data", data}};
}

void print_result(const Model& model, const std::string& name, const Datum& datum) {
  const bool is_inner = model.value(name).graph() != model.graph();
  std::cout << escape_text(name) << ": " << (is_inner ? to_string(datum) : preview(datum)) << '\n';
  for (std::size_t i = 0; is_inner && i < datum.elements().size(); ++i)
    std::cout << "  [" << i << "]: " << preview(datum.elements()[i]) << '\n';
}

void save_run(const Model& model, const NamedData& inputs, const RunResults& results, const std::string& folder) {
  TestData data{inputs.tensors()};
  for (const ValueInfo& output : model.outputs()) {
    if (results.at(output.name).is_tensor()) {
      data.outputs.emplace(output.name, results[output.name]);
    } else {
      std::cerr << "note: " << in_quotes(output.name) << " is no tensor, so it is not saved\n";
    }
  }
  save_test_data(model, data, folder);
}

Status run_file(const RunRequest& request) {
  const Model model = read_model(request.path);
  RuntimeOptions runtime = request.run.runtime;
  runtime.optimize = !request.run.never_optimizes;
  NamedData inputs;
  Status status = Status::Fine;
  Json report{{"results", Json::object()}, {"against_files", Json::object()}, {"culprits", Json::array()}};
  try {
    const auto [random, expected] = data_for(model, request.run);
    const Runner runner(model, {{request.values.begin(), request.values.end()}, runtime});
    inputs = runner.random_inputs(random);
    const RunResults results = runner.run(inputs);
    for (const auto& [name, datum] : results) {
      if (request.json) {
        report["results"][name] = as_json(datum);
      } else {
        print_result(model, name, datum);
      }
      if (!expected.contains(name)) continue;
      const TensorComparison agreement = compare_tensors(datum, expected.at(name), request.run.tolerances);
      report["against_files"][name] = {{"agrees", agreement.agrees}, {"message", agreement.message}};
      if (!request.json) std::cout << "  against its file: " << agreement << '\n';
      if (!agreement) status = Status::Found;
    }
    if (!request.run.save_to.empty()) save_run(model, inputs, results, request.run.save_to);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::RunFailed) throw;
    throw Unusable(error.what());
  }
  const std::vector<Culprit> culprits =
      request.finds_non_finite ? find_non_finite(model, inputs, runtime) : std::vector<Culprit>();
  for (const Culprit& culprit : culprits) {
    report["culprits"].push_back({{"value", culprit.value}, {"node", culprit.node}, {"message", culprit.message}});
    if (!request.json) std::cout << culprit << '\n';
  }
  if (request.json) print(report);
  return culprits.empty() ? status : Status::Found;
}

FileComparison run_both(const std::string& first, const std::string& second, const RunArguments& arguments,
                        bool with_layers) {
  const Model a = read_model(first);
  const Model b = read_model(second);
  try {
    FileComparison found{compare_random_runs(a, b, data_for(a, arguments).random,
                                             {arguments.tolerances, arguments.runtime, !arguments.never_optimizes})};
    if (!arguments.save_to.empty()) save_test_data(a, {found.runs.inputs.tensors()}, arguments.save_to);
    if (with_layers) found.layers = compare_layers(a, b, found.runs.inputs, arguments.runtime);
    return found;
  } catch (const Error& error) {
    throw Unusable(error.what());
  }
}

ValueRanges measure_ranges(const Model& model, const std::vector<NamedData>& samples) {
  try {
    return calibrate(model, samples, {.operators = onnxruntime_operators(), .runtime = {.threads = 0}});
  } catch (const Error& error) {
    throw Unusable(error.what());
  }
}

#else

[[noreturn]] void refuse_to_run() {
  throw Unusable(
      "this onnxdet was built without onnxruntime, so it cannot run a model. Install onnxruntime-cpp from conda-forge, "
      "and build again with -Donnxruntime_DIR=<its prefix>/lib/cmake/onnxruntime");
}

Status run_file(const RunRequest& /*request*/) { refuse_to_run(); }

FileComparison run_both(const std::string& /*first*/, const std::string& /*second*/, const RunArguments& /*arguments*/,
                        bool /*with_layers*/) {
  refuse_to_run();
}

ValueRanges measure_ranges(const Model& /*model*/, const std::vector<NamedData>& /*samples*/) { refuse_to_run(); }

#endif

class RunVerb final : public Verb {
 public:
  Arguments arguments() override {
    Arguments all = request_.run.arguments();
    all.insert(
        all.end(),
        {{.name = "FILE", .target = &request_.path, .help = "The model; - is standard input", .required = true},
         {.name = "--value", .target = &request_.values, .help = "An inner value to show too"},
         json_argument(request_.json),
         {.name = "--find-nan",
          .target = &request_.finds_non_finite,
          .help = "Tell which nodes make a NaN or an infinity"},
         {.name = "--tolerance", .target = &absolute_, .help = "Against the output_N.pb among the inputs"},
         {.name = "--relative-tolerance", .target = &relative_, .help = "The same, as a share of the larger number"}});
    return all;
  }

  Status run() override {
    if (given.contains("--tolerance")) request_.run.tolerances.absolute = absolute_;
    if (given.contains("--relative-tolerance")) request_.run.tolerances.relative = relative_;
    request_.run.settle(given);
    return run_file(request_);
  }

 private:
  RunRequest request_;
  double absolute_ = 0;
  double relative_ = 0;
};

const Listed<RunVerb> run_listing("run", "Run a model on onnxruntime");

}  // namespace

FileComparison compare_runs_of_files(const std::string& first, const std::string& second, const RunArguments& arguments,
                                     bool with_layers) {
  return run_both(first, second, arguments, with_layers);
}

ValueRanges calibrate_on(const Model& model, const std::vector<NamedData>& samples) {
  return measure_ranges(model, samples);
}

}  // namespace onnxdet::cli
