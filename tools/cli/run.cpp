// `onnxdet run`: a model's results on onnxruntime. It also does the running for `diff --run`.
#include <iostream>
#include <onnxdet/load.hpp>
#include <sstream>

#include "assignment.hpp"
#include "files.hpp"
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
  std::string save_to;
  bool finds_non_finite = false;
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

/// The symbols of `model`'s inputs for which `other` has a number, so that one set of inputs suits both.
std::map<std::string, std::int64_t> sizes_fixed_by(const Model& other, const Model& model) {
  std::map<std::string, Shape> shapes;
  const auto is_ranked = [](const ValueInfo& input) {
    return input.type && input.type->is_tensor() && input.type->shape().is_ranked();
  };
  for (const ValueInfo& input : other.inputs()) {
    if (is_ranked(input)) shapes.emplace(input.name, input.type->shape());
  }
  std::map<std::string, std::int64_t> sizes;
  for (const ValueInfo& input : model.inputs()) {
    const auto namesake = shapes.find(input.name);
    if (!is_ranked(input) || namesake == shapes.end()) continue;
    const Shape& own = input.type->shape();
    for (std::size_t axis = 0; axis < own.rank() && own.rank() == namesake->second.rank(); ++axis) {
      if (own[axis].is_symbol() && namesake->second[axis].is_static())
        sizes.emplace(own[axis].expression(), namesake->second[axis].size());
    }
  }
  return sizes;
}

struct RunData {
  NamedData inputs;
  std::map<std::string, Tensor> expected{};
};

RunData data_for(const Model& model, const RunArguments& arguments, std::map<std::string, std::int64_t> sizes = {}) {
  RandomOptions options{.sizes = std::move(sizes), .default_size = arguments.default_size, .seed = arguments.seed};
  for (const std::string& text : arguments.sizes) {
    const Assignment size("--dim", text, "N=8");
    options.sizes[size.name] = size.size();
  }
  for (const std::string& text : arguments.ranges) {
    const Assignment range("--range", text, "x=0:256");
    options.ranges[range.name] = range_in(range);
  }
  try {
    if (arguments.folder.empty()) return {random_inputs(model, options)};
    const TestData files = load_test_data(model, arguments.folder);
    if (files.inputs.empty() && !model.inputs().empty())
      throw Unusable(in_quotes(arguments.folder) + " has no input_0.pb; name the folder that holds it");
    options.given = files.inputs;
    RunData data{random_inputs(model, options), files.outputs};
    for (const auto& [name, datum] : data.inputs) {
      if (!files.inputs.contains(name))
        std::cerr << "note: there is no file for " << in_quotes(name) << ", so it is random\n";
    }
    return data;
  } catch (const Error& error) {
    throw Unusable(error.what());
  }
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
  const auto [inputs, expected] = data_for(model, request.run);
  Status status = Status::Fine;
  try {
    const RunResults results =
        run(model, inputs, {{request.values.begin(), request.values.end()}, request.run.runtime});
    for (const auto& [name, datum] : results) {
      std::cout << escape_text(name) << ": " << preview(datum) << '\n';
      if (!expected.contains(name)) continue;
      const TensorComparison agreement = compare_tensors(datum, expected.at(name), request.run.tolerances);
      std::cout << "  against its file: " << agreement << '\n';
      if (!agreement) status = Status::Found;
    }
    if (!request.save_to.empty()) save_run(model, inputs, results, request.save_to);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::RunFailed) throw;
    throw Unusable(error.what());
  }
  if (!request.finds_non_finite) return status;
  const std::vector<Culprit> culprits = find_non_finite(model, inputs, request.run.runtime);
  for (const Culprit& culprit : culprits) std::cout << culprit << '\n';
  return culprits.empty() ? status : Status::Found;
}

RunComparison run_both(const std::string& first, const std::string& second, const RunArguments& arguments) {
  const Model a = read_model(first);
  const Model b = read_model(second);
  try {
    return compare_runs(a, b, data_for(a, arguments, sizes_fixed_by(b, a)).inputs,
                        {arguments.tolerances, arguments.runtime});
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

RunComparison run_both(const std::string& /*first*/, const std::string& /*second*/, const RunArguments& /*arguments*/) {
  refuse_to_run();
}

#endif

class RunVerb final : public Verb {
 public:
  Arguments arguments() override {
    Arguments all = request_.run.arguments();
    all.insert(
        all.end(),
        {{.name = "FILE", .target = &request_.path, .help = "The model; - is standard input", .required = true},
         {.name = "--value", .target = &request_.values, .help = "An inner value to show too"},
         {.name = "--save", .target = &request_.save_to, .help = "A folder for input_N.pb and output_N.pb"},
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
    return run_file(request_);
  }

 private:
  RunRequest request_;
  double absolute_ = 0;
  double relative_ = 0;
};

const Listed<RunVerb> run_listing("run", "Run a model on onnxruntime");

}  // namespace

RunComparison compare_runs_of_files(const std::string& first, const std::string& second,
                                    const RunArguments& arguments) {
  return run_both(first, second, arguments);
}

}  // namespace onnxdet::cli
