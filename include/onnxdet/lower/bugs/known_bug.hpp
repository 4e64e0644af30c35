// One row of the table of onnxruntime's bugs, and the words in which rows are written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/bugs/traced.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"
#include "onnxdet/lower/judge.hpp"
#include "onnxdet/lower/trees/reader.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {

/// A node whose inputs are typed and whose attributes have values.
class JudgedNode : public InferenceContext {
 public:
  JudgedNode(const Candidate& node, const ReaderTest& readers)
      : InferenceContext(*node.facts), domain(node.domain), opset(node.opset), node_(node), readers_(readers) {}

  static bool can_be_made(const Candidate& node) {
    return node.facts != nullptr &&
           !any_of(node.facts->inputs, [](const InputFacts& input) { return input.untyped; }) &&
           !any_of(node.facts->attributes, [](const Attribute& given) { return given.is_reference(); });
  }

  /// While a model is being built the readers are yet to come, so any may.
  bool may_be_read_by(const Reader& reader) const { return !readers_ || readers_(reader); }

  /// An answer that rests on this does not hold for other nodes of the same types, so test the types first.
  Traced input(std::size_t index) const {
    facts().read_data = true;
    return index < node_.inputs.size() ? Traced(node_.graph, node_.inputs[index]) : Traced();
  }
  Traced operand(std::size_t index) const { return input(index).source(); }

  bool has_rank(std::size_t index, std::size_t rank) const {
    return shape(index).is_ranked() && shape(index).rank() == rank;
  }

  /// The trees of a tree operator, read once for all its rows.
  const trees::Ensemble& ensemble() const {
    if (!ensemble_) ensemble_ = std::make_unique<trees::Ensemble>(trees::read_ensemble(facts().attributes));
    return *ensemble_;
  }

  std::string_view domain;
  int opset;

 private:
  const Candidate& node_;
  const ReaderTest& readers_;
  mutable std::unique_ptr<trees::Ensemble> ensemble_;
};

/// By their second number: `{16, 20}` is 1.16 to 1.20.
struct AffectedReleases {
  int first = 0;
  int last = INT32_MAX;

  constexpr bool has(int release) const { return release >= first && release <= last; }
};
inline constexpr AffectedReleases every_release;
constexpr AffectedReleases up_to(int last) { return {0, last}; }
constexpr AffectedReleases since(int first) { return {first}; }
constexpr AffectedReleases between(int first, int last) { return {first, last}; }

/// What a user sees of a bug.
enum class Harm : std::uint8_t {
  Wrong,   ///< Wrong results, and no error.
  Fails,   ///< An error or a crash.
  Rounds,  ///< Integers past 53 bits lose their last digits. No cheap form avoids that, so only a target reports it.
  WrongIfOptimized,
  FailsIfOptimized,
};

struct KnownBug {
  std::string_view id;         ///< That of its findings, so it never changes. The rows of one bug share it.
  std::string_view operators;  ///< Separated by spaces.
  AffectedReleases releases;
  Harm harm;
  std::string_view what;  ///< It follows "onnxruntime 1.20 " in a sentence.
  bool (*applies)(const JudgedNode& node);
  /// It sees the node at its own opset, and edits or replaces it; the result is judged in turn. Where there is none, or
  /// it refuses the node, a target tries the operator's formulas and wider types.
  Adapter workaround = nullptr;
  std::string_view domain{};
  /// A warning if it only rarely goes wrong. It must come after the operator's other rows.
  Severity severity = Severity::Error;

  constexpr bool is_silent() const { return harm == Harm::Wrong || harm == Harm::WrongIfOptimized; }
  constexpr bool is_optimizers() const { return harm == Harm::WrongIfOptimized || harm == Harm::FailsIfOptimized; }
  Obstacle obstacle() const { return {std::string(what), workaround, severity, is_optimizers(), id}; }
};

/// Rows by operator. Never destroy one, so that a static object may use the library to the end.
class BugIndex {
 public:
  explicit BugIndex(std::span<const KnownBug> rows) {
    for (const KnownBug& row : rows) {
      for (const std::string_view name : words_of(row.operators)) by_name_[name].push_back(&row);
    }
  }

  std::span<const KnownBug* const> find(std::string_view name) const {
    const FlatArray<const KnownBug*>* found = by_name_.find(name);
    if (found == nullptr) return {};
    return {found->begin(), found->size()};
  }

 private:
  HashMap<std::string_view, FlatArray<const KnownBug*>> by_name_;
};

// Conditions

inline bool always(const JudgedNode& /*node*/) { return true; }

/// Whether a float attribute is given, and is zero or negative. By its bits, which no compiler flag changes.
inline bool is_not_positive(const JudgedNode& node, std::string_view attribute) {
  const Attribute* given = node.attribute(attribute);
  return given != nullptr && static_cast<std::int32_t>(AttributeAccess::float_bits(*given)) <= 0;
}

inline bool has_no_elements(const Shape& shape) {
  return shape.is_ranked() && any_of(shape, [](const Dim& size) { return size == 0; });
}

inline bool is_empty(const JudgedNode& node) { return has_no_elements(node.shape(0)); }

// Workarounds

/// Does what the opset adapters do to a node on its way down from `Version` of its operator.
template <int Version>
void as_before(Rewrite& node) {
  find_change(node.call.name, Version)->down(node);
}

/// Emits the operators that stand in for this one in the opsets before it came.
inline void as_before_it_came(Rewrite& node) {
  node.replace(node.run_to(versions_of(node.call.name).front().since - 1));
}

/// Returns a copy that neither the optimizer nor `simplify` removes, so that no pattern is matched across it.
inline ValueId barrier(Rewrite& node, ValueId value) {
  return node.op(node.dtype(value) == DataType::Bool ? "And" : "Max", {value, value});
}

template <std::size_t Input>
void barrier_before(Rewrite& node) {
  node.set_input(Input, barrier(node, node.input(Input)));
}

inline Traced traced_input(const Rewrite& node, std::size_t index) { return {&node.emitter, node.input(index)}; }

}  // namespace onnxdet::inline v1::detail
