#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <iterator>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/lower/bugs/table.hpp"
#include "onnxdet/onnxruntime/generated/kernels.hpp"
#include "onnxdet/onnxruntime/operators.hpp"
#include "onnxdet/onnxruntime/target.hpp"
#include "onnxdet/schema/registry.hpp"
#include "onnxdet/targeting/runtime.hpp"

namespace onnxdet::inline v1 {
namespace detail::ort_target {

using ort_kernels::Kernel;
using ort_kernels::KernelType;
using ort_kernels::releases;

/// "1.20"
inline std::string_view short_name(const ort_kernels::Release& release) {
  return release.version.substr(0, release.version.rfind('.'));
}

using Kernels = std::span<const Kernel>;
using Index = HashMap<CompoundKey<std::string_view, std::string_view>, Kernels>;

inline Index make_index() {
  Index index;
  for (const ort_kernels::OperatorKernels& op : ort_kernels::table) index[{op.domain, op.name}] = op.kernels;
  return index;
}

/// Null if the node has none of these inputs and outputs, or its type is not known.
inline const Type* type_at(const KernelType& slots, const KernelQuery& query) {
  for (std::uint32_t rest = slots.inputs; rest != 0; rest &= rest - 1) {
    const auto i = static_cast<std::size_t>(std::countr_zero(rest));
    if (i < query.inputs.size() && query.inputs[i].type != nullptr) return query.inputs[i].type;
  }
  for (std::uint32_t rest = slots.outputs; rest != 0; rest &= rest - 1) {
    const auto i = static_cast<std::size_t>(std::countr_zero(rest));
    if (i >= query.outputs.size()) break;
    if (const std::optional<Type>& type = query.outputs[i].type) return &*type;
  }
  return nullptr;
}

inline bool is_float16(const Type* type) {
  return type != nullptr && type->is_tensor() && type->dtype() == DataType::Float16;
}

inline bool fits(const Kernel& kernel, const KernelQuery& query, bool through_float) {
  return std::ranges::all_of(kernel.types, [&](const KernelType& slots) {
    const Type* type = type_at(slots, query);
    if (through_float && is_float16(type)) return slots.allowed->contains({DataType::Float, {}});
    return type == nullptr || slots.allowed->contains(*type);
  });
}

class Onnxruntime final : public Runtime {
 public:
  explicit Onnxruntime(std::size_t position) : position_(position) {
    const ort_kernels::Release& release = releases[position];
    name = text({"onnxruntime ", short_name(release)});
    std::from_chars(release.version.data() + 2, release.version.data() + release.version.size(), minor_);
    for (std::size_t i = 0; i < std::size(ort_kernels::domains); ++i)
      highest_opsets.push_back({std::string(ort_kernels::domains[i]), release.opsets[i]});
    highest_ir_version = release.ir_version;
    own_operators = onnxruntime_operators();
    adds_imports = passes_false_shapes = true;
  }

  bool has_operator(std::string_view domain, std::string_view op) const override {
    return has_any(kernels_of(domain, op));
  }

  bool has_kernel(const KernelQuery& query) const override { return has_kernel_in(position_, query); }

  std::vector<std::string_view> operators_of(std::string_view domain) const override {
    std::vector<std::string_view> names;
    for (const auto& [key, found] : index_) {
      if (key.first == domain && has_any(found)) names.push_back(key.second);
    }
    return names;
  }

  std::optional<Obstacle> find_bug(const JudgedNode& node) const override {
    for (const KnownBug* bug : bugs_of(node.operator_name())) {
      const bool has_it = minor_ >= bug->releases.first && minor_ <= bug->releases.last;
      if (has_it && bug->domain == node.domain && bug->applies(node)) return bug->obstacle();
    }
    return std::nullopt;
  }

  std::string releases_with_kernel(const KernelQuery& query) const override {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::size(releases); ++i) {
      const auto* const domain = std::ranges::find(ort_kernels::domains, query.domain);
      if (has_kernel_in(i, query) && query.opset <= releases[i].opsets[domain - ort_kernels::domains])
        names.emplace_back(short_name(releases[i]));
    }
    return names.empty() ? "" : "onnxruntime " + listed(names);
  }

 private:
  static const Index& shared_index() {
    // Never destroyed, so that a static object may use a target to the end.
    static const Index& index = *new Index(make_index());
    return index;
  }

  Kernels kernels_of(std::string_view domain, std::string_view op) const {
    const Kernels* found = index_.find({domain, op});
    return found != nullptr ? *found : Kernels();
  }

  bool has_any(Kernels kernels) const {
    return std::ranges::any_of(kernels, [&](const Kernel& kernel) { return (kernel.releases >> position_ & 1U) != 0; });
  }

  bool has_kernel_in(std::size_t release, const KernelQuery& query) const {
    const Kernels kernels = kernels_of(query.domain, query.name);
    const auto any_fits = [&](bool through_float) {
      return std::ranges::any_of(kernels, [&](const Kernel& kernel) {
        return (kernel.releases >> release & 1U) != 0 && query.opset >= kernel.first_opset &&
               query.opset <= kernel.last_opset && fits(kernel, query, through_float);
      });
    };
    if (any_fits(false)) return true;
    // A node that reads float16 and has no kernel is computed in float. The runtime does that for no other type.
    return std::ranges::any_of(query.inputs, [](const InputFacts& input) { return is_float16(input.type); }) &&
           any_fits(true);
  }

  const Index& index_ = shared_index();
  std::size_t position_;  ///< In the table of releases.
  int minor_ = 0;         ///< The 20 of 1.20.
};

}  // namespace detail::ort_target

ONNXDET_API Target onnxruntime_cpu(std::string_view release) {
  using namespace detail;
  using namespace detail::ort_target;
  std::vector<std::string> measured;
  for (std::size_t i = 0; i < std::size(releases); ++i) {
    if (release == short_name(releases[i]) || release == releases[i].version)
      return Target(std::make_shared<Onnxruntime>(i));
    measured.emplace_back(short_name(releases[i]));
  }
  fail(ErrorCode::InvalidArgument,
       {"onnxruntime ", quote(release), " was not measured; the releases that were are ", listed(measured)});
}

ONNXDET_API std::vector<Target> onnxruntime_cpu_releases() {
  std::vector<Target> all;
  for (const auto& release : detail::ort_kernels::releases) all.push_back(onnxruntime_cpu(release.version));
  return all;
}

}  // namespace onnxdet::inline v1
