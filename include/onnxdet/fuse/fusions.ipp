#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <string>
#include <vector>

#include "onnxdet/base/ranges.hpp"
#include "onnxdet/fuse/fusions.hpp"
#include "onnxdet/fuse/rules.hpp"
#include "onnxdet/rewrite/rewrite.hpp"
#include "onnxdet/simplify/fuser.hpp"

namespace onnxdet::inline v1 {
namespace detail::fusing {

struct Row {
  RewriteInfo info;
  std::string_view ops;  ///< Those of the nodes at which its pattern can end.
  void (*apply)(Pattern& pattern);
};

/// A node is offered to them in this order, so a whole formula comes before the scale or the bias that ends it.
inline constexpr Row rows[] = {
    {{"constants", "A node on constants becomes a constant, rounded once"}, rounded_operators, fold_with_rounding},
    {{"attention", "Attention that is spelled out becomes the operator"}, "MatMul", fuse_attention},
    {{"layer-norm", "So does LayerNormalization"}, "Add Div Mul", fuse_layer_norm},
    {{"rms-norm", "So does RMSNormalization"}, "Div Mul", fuse_rms_norm},
    {{"group-norm", "So does GroupNormalization"}, "Reshape", fuse_group_norm},
    {{"gelu", "So does Gelu, with Erf or with Tanh"}, "Div Mul", fuse_gelu},
    {{"hard-swish", "So does HardSwish"}, "Div Mul", fuse_hard_swish},
    {{"swish", "So does Swish"}, "Mul", fuse_swish},
    {{"batch-norm", "A BatchNormalization goes into the weights of the layer before it"},
     "BatchNormalization",
     fuse_batch_norm},
    {{"scale", "So does a Mul or Div by a constant for each channel"}, "Div Mul", fuse_scale},
    {{"bias", "So does an Add or Sub of one"}, "Add Sub", fuse_bias},
    {{"pad", "A Pad with zeros goes into the Conv after it"}, "Conv", fuse_pad},
    {{"gemm", "A MatMul of matrices and its bias become a Gemm"}, "Add", fuse_gemm},
};

inline constexpr auto infos = [] {
  std::array<RewriteInfo, std::size(rows)> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = rows[i].info;
  return all;
}();

class AllFusions final : public Fuser {
 public:
  std::span<const RewriteInfo> rewrites() const override { return infos; }

  std::optional<Model> fuse(const Model& model, const SimplifyOptions& options, std::span<const std::string> kept,
                            FusionReport& report) const override {
    HashSet<std::string> kept_names;
    for (const std::string& name : kept) kept_names.insert(name);
    std::vector<RewriteRule> rules;
    for (const Row& row : rows) {
      if (has_item(options.skip, row.info.name)) continue;
      const auto apply = [&row, &kept_names](Match& match) {
        Pattern pattern(match, kept_names);
        if (pattern.is_sound(match.node())) row.apply(pattern);
      };
      for (std::size_t start = 0, end = 0; start < row.ops.size(); start = end + 1) {
        end = std::min(row.ops.find(' ', start), row.ops.size());
        rules.push_back({std::string(row.info.name), std::string(row.ops.substr(start, end - start)), apply});
      }
    }
    const RewriteResult result = apply_rules(model, rules, {options.operators, options.target});
    report.notes.clear();
    for (const DeclinedMatch& declined : result.declined) {
      const std::string note = text({"the fusion ", quote(declined.rule), " ", declined.reason});
      if (!has_item(report.notes, note)) report.notes.push_back(note);
    }
    if (all_of(result.rewrite_counts, [](const RewriteCount& count) { return count.times == 0; })) return std::nullopt;
    add_counts(result.rewrite_counts, report.counts);
    return result.model;
  }

 private:
  static void add_counts(std::span<const RewriteCount> by_rule, std::vector<RewriteCount>& totals) {
    totals.resize(infos.size());
    for (std::size_t i = 0; i < infos.size(); ++i) {
      totals[i].name = infos[i].name;
      for (const RewriteCount& count : by_rule) totals[i].times += count.name == infos[i].name ? count.times : 0;
    }
  }
};

}  // namespace detail::fusing

ONNXDET_API Fusions fusions() {
  static constexpr detail::fusing::AllFusions all;
  return {&all};
}

ONNXDET_API std::span<const RewriteInfo> fusion_rewrites() { return detail::fusing::infos; }

}  // namespace onnxdet::inline v1
