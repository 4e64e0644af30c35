// Operators on strings and tokens.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace string_operators {

inline void regex_full_match(InferenceContext& node) {
  if (node.attribute("pattern") == nullptr) fail(ErrorCode::InvalidAttribute, {"attribute 'pattern' is needed"});
  node.set_shape(0, node.shape(0));
}

inline void string_concat(InferenceContext& node) { node.set_shape(0, broadcast(node.shape(0), node.shape(1))); }

inline void string_normalizer(InferenceContext& node) {
  enum_attribute(node, "case_change_action", {"NONE", "LOWER", "UPPER"});
  if (!expect_rank_in(node, 0, 1, 2)) return node.set_shape(0, Shape::unranked());
  const Dim& words = node.shape(0)[-1];
  // A result without words holds one empty string.
  const Dim kept = list_length(node, "stopwords") > 0 ? Dim::unknown() : undisputed(maximum(words, 1), words);
  if (node.shape(0).rank() == 1) return node.set_shape(0, {kept});
  // onnx's checker wants to see the 1: a symbol that is 1 at run time will not do.
  if (node.shape(0)[0] != 1) {
    fail(ErrorCode::ShapeMismatch,
         {node.input_name(0), " must have shape ", Shape{1, words}, ", but has ", node.shape(0)});
  }
  node.set_shape(0, {1, kept});
}

inline void string_split(InferenceContext& node) {
  const Shape& input = node.shape(0);
  node.set_shape(1, input);
  if (!input.is_ranked()) return node.set_shape(0, input);
  std::vector<Dim> dims = input.dims();
  dims.push_back(Dim::unknown());
  node.set_shape(0, dims);
}

/// The pool holds the 1-grams, then the 2-grams and so on, and `ngram_counts` says where each length starts. Only the
/// lengths that are looked for are read.
inline void check_ngrams(const InferenceContext& node, std::string_view pool) {
  const auto refuse = [](Pieces message) { fail(ErrorCode::InvalidAttribute, message); };
  const std::vector<std::size_t> words = first_occurrences(*node.attribute(pool));
  if (words.empty()) refuse({"attribute ", quote(pool), " is empty"});
  std::vector<std::int64_t> starts = per_axis_attribute(node, "ngram_counts", list_length(node, "ngram_counts"), 0);
  const std::int64_t shortest = node.int_attribute("min_gram_length");
  const std::int64_t longest = bounded_attribute(node, "max_gram_length", shortest, std::ssize(starts));
  starts.push_back(std::ssize(words));
  if (!std::is_sorted(starts.begin(), starts.end())) {
    refuse({"attribute 'ngram_counts' must rise, and stay within the ", words.size(), " items of ", quote(pool)});
  }
  HashSet<std::string> seen;
  std::int64_t count = 0;
  for (std::int64_t length = 1; length < std::ssize(starts); ++length) {
    const std::int64_t start = starts[static_cast<std::size_t>(length - 1)];
    const std::int64_t end = starts[static_cast<std::size_t>(length)];
    if ((end - start) % length != 0) {
      refuse({"the ", end - start, " items of ", quote(pool), " from ", start, " on are no whole ", length, "-grams"});
    }
    if (length <= longest) count += (end - start) / length;
    for (std::int64_t at = start; at < end && length >= shortest && length <= longest; at += length) {
      std::string ngram;
      for (std::int64_t i = at; i < at + length; ++i) ngram += text({words[static_cast<std::size_t>(i)], " "});
      if (!seen.insert(ngram)) refuse({"attribute ", quote(pool), " repeats a ", length, "-gram at item ", at});
    }
  }
  if (const auto indexes = std::ssize(node.ints_attribute("ngram_indexes")); indexes < count) {
    refuse({"attribute 'ngram_indexes' has length ", indexes, ", but there are ", count, " n-grams"});
  }
}

inline void tf_idf_vectorizer(InferenceContext& node) {
  enum_attribute(node, "mode", {"TF", "IDF", "TFIDF"});
  bounded_attribute(node, "max_skip_count", 0);
  bounded_attribute(node, "max_gram_length", bounded_attribute(node, "min_gram_length", 1));
  const std::string_view pool = one_list_of(node, {"pool_int64s", "pool_strings"});
  if ((pool == "pool_strings") != (node.dtype(0) == DataType::String)) {
    fail(ErrorCode::TypeMismatch,
         {"attribute ", quote(pool), " does not suit ", node.input_name(0), ", which is ", node.type(0)});
  }
  if (list_length(node, "weights") > 0) expect_same_length(node, "weights", "ngram_indexes");
  std::int64_t last = -1;
  for (const std::int64_t index : per_axis_attribute(node, "ngram_indexes", list_length(node, "ngram_indexes"), 0)) {
    last = std::max(last, index);
  }
  if (last < 0) fail(ErrorCode::InvalidAttribute, {"attribute 'ngram_indexes' is empty"});
  check_ngrams(node, pool);
  const Dim columns = Dim(last) + 1;
  if (!expect_rank_in(node, 0, 1, 2)) return node.set_shape(0, Shape::unranked());
  node.set_shape(0, node.shape(0).rank() == 1 ? Shape{columns} : Shape{node.shape(0)[0], columns});
}

}  // namespace string_operators

ONNXDET_API RuleTable strings_rules() {
  static constexpr RuleEntry rules[] = {
      {"RegexFullMatch", string_operators::regex_full_match},    {"StringConcat", string_operators::string_concat},
      {"StringNormalizer", string_operators::string_normalizer}, {"StringSplit", string_operators::string_split},
      {"TfIdfVectorizer", string_operators::tf_idf_vectorizer},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
