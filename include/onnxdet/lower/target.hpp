// The runtime that a model is meant for.
//
// A `Target` carries its behaviour behind `TargetRules`. The builder, `check` and `convert` only call through that, so
// a program compiles the judging of nodes and the workarounds only if it makes a target: with
// <onnxdet/onnxruntime.hpp>, or <onnxdet/targeting.hpp> for a runtime of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxdet/infer/finding.hpp"
#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/lower/judge.hpp"

namespace onnxdet::inline v1 {

class Model;
struct ConvertOptions;
struct ConvertResult;

namespace detail {

class TargetRules : public Judge {
 public:
  virtual ~TargetRules() = default;

  /// Whether the runtime loads the node and computes it rightly. Sets `read_data` if more than types decided that.
  virtual bool takes(const Candidate& node) const = 0;
  /// Why it does not take the node, and what would work. Nothing if it does, or if it goes wrong only on rare
  /// numbers or with certain nodes after it.
  virtual std::optional<Error> refusal(const Candidate& node) const = 0;
  virtual std::vector<Finding> check(const Model& model, const OperatorLibrary& more) const = 0;
  virtual ConvertResult convert(const Model& model, const ConvertOptions& options) const = 0;

  /// A runtime changes its own operators without a new version. This is the signature that it has in place of `known`,
  /// which admits what any of its releases does.
  virtual const Signature& own_signature(const Signature& known) const { return known; }

  /// These two say nothing if the runtime goes that far.
  ONNXDET_API std::optional<Error> past_opsets(std::string_view domain, int version) const;
  ONNXDET_API std::optional<Error> past_ir_version(std::int64_t needed, Pieces what) const;

  std::string name;
  std::vector<OpsetImport> highest_opsets;
  std::int64_t highest_ir_version = 0;
  OperatorLibrary own_operators;
};

}  // namespace detail

/// The runtime that a model is meant for, from `onnxruntime_cpu` or `make_target`. It is immutable and cheap to copy;
/// threads may share it.
class Target {
 public:
  /// No target: any valid model will do, unless onnxruntime is known to compute it wrongly.
  Target() = default;
  /// Whether it names a runtime. If not, the members below must not be used.
  explicit operator bool() const { return rules_ != nullptr; }

  /// "onnxruntime 1.20"
  const std::string& name() const { return rules().name; }
  /// The highest version that it takes of a domain. Nothing if it does not have the domain.
  std::optional<int> opset(std::string_view domain = "") const {
    return detail::imported_version(rules().highest_opsets, domain);
  }
  /// The highest that it takes.
  std::int64_t ir_version() const { return rules().highest_ir_version; }
  /// Those that it has besides ONNX's.
  const OperatorLibrary& operators() const { return rules().own_operators; }

  // The rest is not part of the stable interface.

  explicit Target(std::shared_ptr<const detail::TargetRules> rules) : rules_(std::move(rules)) {}
  bool is_default() const { return rules_ == nullptr && !is_plain_; }
  const detail::TargetRules& rules() const {
    if (rules_ == nullptr) detail::fail(ErrorCode::InvalidArgument, {"the Target names no runtime"});
    return *rules_;
  }

 private:
  friend Target plain_onnx();

  std::shared_ptr<const detail::TargetRules> rules_;
  bool is_plain_ = false;
};

/// ONNX as it is specified, for other runtimes than onnxruntime: none of that runtime's bugs is avoided or reported.
inline Target plain_onnx() {
  Target plain;
  plain.is_plain_ = true;
  return plain;
}

namespace detail {

/// The given operators, and after them the target's own.
inline OperatorLibrary operators_for(const Target& target, const OperatorLibrary& given) {
  return target ? given + target.operators() : given;
}

}  // namespace detail

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/lower/target.ipp"
#endif
