// Checking, converting, simplifying and quantizing a whole model.
#include <onnxdet/fuse.hpp>
#include <onnxdet/precision.hpp>

#include "calls.hpp"
#include "results.hpp"

namespace onnxdet::python {
namespace {

using RangePairs = std::map<std::string, std::pair<float, float>>;

ValueRanges to_ranges(const RangePairs& pairs) {
  ValueRanges ranges;
  for (const auto& [name, pair] : pairs) ranges[name] = {pair.first, pair.second};
  return ranges;
}

nb::typed<nb::dict, std::string, std::string> summaries_of(std::span<const RewriteInfo> rewrites) {
  nb::dict summaries;
  for (const auto& [name, summary] : rewrites) summaries[nb::cast(name)] = summary;
  return summaries;
}

void bind_checking(nb::module_& module) {
  module.def(
      "check",
      [](const Model& model, const TargetLike& target, const OperatorsLike& operators) {
        return long_call(check<Target>, model, to_target(target), to_operators(operators));
      },
      "model"_a, nb::kw_only(), "target"_a = nb::none(), "operators"_a = nb::none(),
      "The errors of a model, and what the runtime would refuse or get wrong.");
  nb::class_<AnalyzeResult>(module, "AnalyzeResult", "The inferred model, and its errors.")
      .def_ro("model", &AnalyzeResult::model, nb::rv_policy::copy)
      .def_ro("findings", &AnalyzeResult::findings, nb::rv_policy::copy);
  module.def(
      "analyze",
      [](const Model& model, bool fresh, const OperatorsLike& operators) {
        return long_call(analyze, model, to_operators(operators), InferOptions{fresh});
      },
      "model"_a, nb::kw_only(), "fresh"_a = false, "operators"_a = nb::none(),
      "Infers and checks in one go. An error of the model is a finding, not an exception.");
  module.def(
      "infer",
      [](const Model& model, bool fresh, const OperatorsLike& operators) {
        return long_call(infer, model, to_operators(operators), InferOptions{fresh});
      },
      "model"_a, nb::kw_only(), "fresh"_a = false, "operators"_a = nb::none(),
      "The model with every type that can be inferred. Its first error is raised.");
  result_class<RepairResult>(module, "RepairResult");
  module.def(
      "repair",
      [](const Model& model, bool declared_types, const OperatorsLike& operators) {
        return long_call(repair, model, RepairOptions{declared_types, to_operators(operators)});
      },
      "model"_a, nb::kw_only(), "declared_types"_a = true, "operators"_a = nb::none(),
      "Fixes the errors of a file that have one obvious repair.");
  nb::class_<CanonicalizeResult>(module, "CanonicalizeResult", "The new model, and what it lost.")
      .def_ro("model", &CanonicalizeResult::model, nb::rv_policy::copy)
      .def_ro("dropped", &CanonicalizeResult::dropped, "What the source had beyond its structure.")
      .def_ro("kept", &CanonicalizeResult::kept, "What was taken from the source, though no fingerprint covers it.");
  module.def(
      "canonicalize",
      [](const Model& model, const OperatorsLike& operators) {
        return long_call(canonicalize, model, to_operators(operators));
      },
      "model"_a, nb::kw_only(), "operators"_a = nb::none(), "The one model that has this fingerprint.");
}

void bind_converting(nb::module_& module) {
  result_class<ConvertResult>(module, "ConvertResult");
  module.def(
      "convert",
      [](const Model& model, std::optional<int> opset, const TargetLike& target, const std::string& domain,
         bool assume_nonempty, const OperatorsLike& operators) {
        return long_call(
            convert, model,
            ConvertOptions{opset.value_or(0), domain, to_operators(operators), to_target(target), assume_nonempty});
      },
      "model"_a, nb::kw_only(), "opset"_a = nb::none(), "target"_a = nb::none(), "domain"_a = "",
      "assume_nonempty"_a = false, "operators"_a = nb::none(), "The same model at another opset, or for a runtime.");
  nb::class_<KeptFunction>(module, "KeptFunction", "A function that could not be inlined.")
      .def_ro("domain", &KeptFunction::domain)
      .def_ro("name", &KeptFunction::name)
      .def_ro("reason", &KeptFunction::reason)
      .def("__repr__",
           [](const KeptFunction& self) { return escape_text(self.domain + "." + self.name) + ": " + self.reason; });
  nb::class_<InlineResult>(module, "InlineResult", "The new model, and the functions that had to stay.")
      .def_ro("model", &InlineResult::model, nb::rv_policy::copy)
      .def_ro("kept", &InlineResult::kept, nb::rv_policy::copy);
  module.def(
      "inline_functions",
      [](const Model& model, std::optional<Names> only, Names exclude, std::uint64_t node_limit,
         const OperatorsLike& operators) {
        return long_call(inline_functions, model,
                         InlineOptions{std::move(exclude), node_limit, std::move(only), to_operators(operators)});
      },
      "model"_a, nb::kw_only(), "only"_a = nb::none(), "exclude"_a = nb::tuple(),
      "node_limit"_a = limits::inlined_nodes, "operators"_a = nb::none(),
      "Replaces calls of local functions by their bodies.");
}

void bind_simplifying(nb::module_& module) {
  module.def(
      "simplify_rewrites", [] { return summaries_of(simplify_rewrites()); },
      "The names that `skip` takes, and what each rewrite does.");
  module.def("fusion_rewrites", [] { return summaries_of(fusion_rewrites()); }, "The same for the fusions.");
  result_class<SimplifyResult>(module, "SimplifyResult")
      .def_prop_ro("rewrite_counts", rewrite_counts_of<SimplifyResult>)
      .def_prop_ro(
          "operator_counts",
          [](const SimplifyResult& self) {
            std::map<std::string, std::pair<std::size_t, std::size_t>> counts;
            for (const OperatorCount& count : self.operator_counts) counts[count.name] = {count.before, count.after};
            return counts;
          },
          "The nodes of each operator, before and after.");
  module.def(
      "simplify",
      [](const Model& model, bool fuse, Names skip, Names keep, bool trust_symbols, bool assume_nonempty,
         bool freeze_weights, const TargetLike& target, const OperatorsLike& operators) {
        return long_call(
            simplify, model,
            SimplifyOptions{std::move(skip), std::move(keep), trust_symbols, to_operators(operators), to_target(target),
                            assume_nonempty, freeze_weights, fuse ? fusions() : Fusions()});
      },
      "model"_a, nb::kw_only(), "fuse"_a = false, "skip"_a = nb::tuple(), "keep"_a = nb::tuple(),
      "trust_symbols"_a = false, "assume_nonempty"_a = false, "freeze_weights"_a = false, "target"_a = nb::none(),
      "operators"_a = nb::none(),
      "A smaller model with the same results. With `fuse`, it also merges nodes where that changes how numbers round.");
}

void bind_precision(nb::module_& module) {
  nb::class_<KeptInFloat>(module, "KeptInFloat", "A node that stays in float, or whose weight does.")
      .def_ro("op", &KeptInFloat::op)
      .def_ro("value", &KeptInFloat::value)
      .def_ro("reason", &KeptInFloat::reason)
      .def("__repr__", text_of<KeptInFloat>);
  result_class<PrecisionResult>(module, "PrecisionResult")
      .def_ro("converted", &PrecisionResult::converted)
      .def_ro("kept", &PrecisionResult::kept);
  module.def(
      "to_float16",
      [](const Model& model, Names keep, bool convert_interface, const RangePairs& ranges, const TargetLike& target,
         const OperatorsLike& operators) {
        return long_call(to_float16, model,
                         Float16Options{std::move(keep), convert_interface, to_ranges(ranges), to_operators(operators),
                                        to_target(target)});
      },
      "model"_a, nb::kw_only(), "keep"_a = nb::tuple(), "convert_interface"_a = false, "ranges"_a = nb::dict(),
      "target"_a = nb::none(), "operators"_a = nb::none(),
      "The model in float16, wherever that has the range and the digits. `ranges` comes from `calibrate`.");
  module.def(
      "quantize_weights",
      [](const Model& model, const DTypeLike& dtype, std::optional<std::int64_t> block, Names keep,
         const TargetLike& target, const OperatorsLike& operators) {
        return long_call(quantize_weights, model,
                         WeightQuantizationOptions{to_dtype(dtype), block, std::move(keep), to_operators(operators),
                                                   to_target(target)});
      },
      "model"_a, "dtype"_a = "int8", nb::kw_only(), "block"_a = nb::none(), "keep"_a = nb::tuple(),
      "target"_a = nb::none(), "operators"_a = nb::none(),
      "The model with 'int8' or 'int4' weights. It still computes in floats.");
  module.def(
      "quantize_activations",
      [](const Model& model, const RangePairs& ranges, Names keep, const TargetLike& target,
         const OperatorsLike& operators) {
        return long_call(quantize_activations, model, to_ranges(ranges),
                         ActivationQuantizationOptions{std::move(keep), to_operators(operators), to_target(target)});
      },
      "model"_a, "ranges"_a, nb::kw_only(), "keep"_a = nb::tuple(), "target"_a = nb::none(), "operators"_a = nb::none(),
      "Static quantization to 8 bits. `ranges` comes from `calibrate`.");
}

}  // namespace

void bind_transforms(nb::module_& module) {
  bind_checking(module);
  bind_converting(module);
  bind_simplifying(module);
  bind_precision(module);
}

}  // namespace onnxdet::python
