// Applies a user's rules until none applies.
//
// A round offers each node to the rules, from the outputs backwards, so that the rule for the end of a pattern comes
// before the rules for its parts. A node that a replacement has made needless is not offered. The round's replacements
// are then made together, by the editor. The order is that of the canonical walk, so the bytes depend on the graph and
// the rules alone.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/rewrite/match.hpp"
#include "onnxdet/simplify/options.hpp"

namespace onnxdet::inline v1 {

/// One way to replace a node.
struct RewriteRule {
  std::string name;  ///< For the result's counts, and for messages.
  /// The operator or function of the nodes that it is offered, in any domain. If it is empty, it is offered all.
  std::string op;
  /// It must depend on its argument alone.
  std::function<void(Match&)> apply;
};

/// What `rewrite` knows, and for which runtime it writes.
struct RewriteOptions {
  OperatorLibrary operators{};  ///< Other operators than ONNX's own, for inference and for new nodes.
  Target target{};              ///< New nodes are written so that this runtime takes them.
};

/// Why a rule left a node of the result as it is.
struct DeclinedMatch {
  std::string rule;
  std::string value;  ///< The node's first output.
  std::string reason;
};

inline void append_text(std::string& out, const DeclinedMatch& match) {
  out += detail::text({escape_text(match.rule), " at ", detail::quote(match.value), ": ", escape_text(match.reason)});
}

/// The rewritten model, and what was done to it.
struct RewriteResult {
  Model model;
  std::vector<RewriteCount> rewrite_counts{};  ///< For each rule, in their order.
  std::vector<DeclinedMatch> declined{};       ///< What the rules said with `Match::decline`.
  std::vector<std::string> notes{};            ///< What a user of the result should know, a sentence each.
};

/// Offers each node that the outputs need, in subgraphs and functions too, to the rules in their order, until no rule
/// applies. Rules that undo each other, or that never stop, are an error that names them.
ONNXDET_API RewriteResult rewrite(const Model& model, const ListView<RewriteRule>& rules,
                                  const RewriteOptions& options = {});

namespace detail {

/// The same for a transform that repairs the source and mends the result itself.
ONNXDET_API RewriteResult apply_rules(const Model& model, std::span<const RewriteRule> rules,
                                      const RewriteOptions& options);

}  // namespace detail

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/rewrite/rewrite.ipp"
#endif
