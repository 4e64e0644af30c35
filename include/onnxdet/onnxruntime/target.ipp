#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <iterator>
#include <optional>
#include <span>
#include <string>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/node.hpp"
#include "onnxdet/lower/bugs/table.hpp"
#include "onnxdet/onnxruntime/generated/kernels.hpp"
#include "onnxdet/onnxruntime/generated/signatures.hpp"
#include "onnxdet/onnxruntime/kernel_limits.hpp"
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

/// The 20 of "1.20" or "1.20.1". Nothing for any other form.
inline std::optional<int> minor_of(std::string_view version) {
  if (!version.starts_with("1.")) return std::nullopt;
  const char* const end = version.data() + version.size();
  int minor = 0;
  int patch = 0;
  std::from_chars_result read = std::from_chars(version.data() + 2, end, minor);
  if (read.ec == std::errc() && read.ptr != end && *read.ptr == '.') read = std::from_chars(read.ptr + 1, end, patch);
  return read.ec == std::errc() && read.ptr == end && minor >= 0 && patch >= 0 ? std::optional(minor) : std::nullopt;
}

inline const Signature& signature_in(int minor, const Signature& known) {
  for (const ort_kernels::ReleasedSignature& released : contrib_signatures::by_release) {
    const Signature& own = released.signature;
    const bool is_same = own.name == known.name && own.domain == known.domain && own.since == known.since;
    if (is_same && minor >= released.first && minor <= released.last) return own;
  }
  return known;
}

/// Empty if the node fits.
inline std::string misfit(const Signature& own, const NodeFacts& node) {
  if (&own == &node.signature) return {};
  try {
    NodeFacts as_released{own, node.inputs, node.attributes, node.outputs, node.host, node.opset};
    infer_node({}, as_released, Strictness::SignatureOnly);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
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
  explicit Onnxruntime(std::size_t position) : position_(position), minor_(*minor_of(releases[position].version)) {
    const ort_kernels::Release& release = releases[position];
    name = text({"onnxruntime ", short_name(release)});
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

  const Signature& own_signature(const Signature& known) const override { return signature_in(minor_, known); }

  std::optional<Obstacle> find_bug(const JudgedNode& node) const override {
    const NodeFacts& facts = node.facts();
    if (const std::string problem = misfit(own_signature(facts.signature), facts); !problem.empty()) {
      return Obstacle{.bug = text({"has another form of the operator: ", problem, later_release_for(facts)}),
                      .id = "own-signature"};
    }
    for (const BugRows rows : {bugs_of(node.operator_name()), kernel_limits_of(node.operator_name())}) {
      for (const KnownBug* bug : rows) {
        if (bug->releases.has(minor_) && bug->domain == node.domain && bug->applies(node)) return bug->obstacle();
      }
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

  std::string later_release_for(const NodeFacts& node) const {
    for (const ort_kernels::Release& later : std::span(releases).subspan(position_ + 1)) {
      if (misfit(signature_in(*minor_of(later.version), node.signature), node).empty())
        return text({"; ", short_name(later), " has a form that fits"});
    }
    return {};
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
  int minor_;             ///< The 20 of 1.20.
};

}  // namespace detail::ort_target

ONNXDET_API Target onnxruntime_cpu(std::string_view release) {
  using namespace detail;
  using namespace detail::ort_target;
  const std::optional<int> wanted = minor_of(release);
  if (!wanted)
    fail(ErrorCode::InvalidArgument, {quote(release), " is no release of onnxruntime; the newest that is known is ",
                                      short_name(releases[std::size(releases) - 1])});
  std::size_t next = 0;
  while (next < std::size(releases) && minor_of(releases[next].version) < wanted) ++next;
  if (next < std::size(releases) && minor_of(releases[next].version) == wanted)
    return Target(std::make_shared<Onnxruntime>(next));
  std::vector<std::string> nearest;
  if (next > 0) nearest.emplace_back(short_name(releases[next - 1]));
  if (next < std::size(releases)) nearest.emplace_back(short_name(releases[next]));
  fail(ErrorCode::InvalidArgument, {"onnxruntime ", quote(release), " was not measured; the nearest that ",
                                    nearest.size() > 1 ? "were are " : "was is ", listed(nearest)});
}

ONNXDET_API Target onnxruntime_cpu() {
  return onnxruntime_cpu(std::span(detail::ort_kernels::releases).back().version);
}

ONNXDET_API Target target_named(std::string_view name) {
  std::string plain;
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z') {
      plain += static_cast<char>(letter - 'A' + 'a');
    } else if (std::string_view(" -_=@:").find(letter) == std::string_view::npos) {
      plain += letter;
    }
  }
  if (plain == "onnx") return plain_onnx();
  for (const std::string_view runtime : {"onnxruntime", "ort"}) {
    if (!plain.starts_with(runtime)) continue;
    const std::string_view release = std::string_view(plain).substr(runtime.size());
    return release.empty() ? onnxruntime_cpu() : onnxruntime_cpu(release.substr(release.starts_with('v') ? 1 : 0));
  }
  detail::fail(ErrorCode::InvalidArgument,
               {"a target is onnx, onnxruntime, or a release such as onnxruntime-1.26, but not ", detail::quote(name)});
}

ONNXDET_API std::vector<Target> onnxruntime_cpu_releases() {
  std::vector<Target> all;
  for (const auto& release : detail::ort_kernels::releases) all.push_back(onnxruntime_cpu(release.version));
  return all;
}

}  // namespace onnxdet::inline v1
