// Operators on strings and tokens.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace string_operators {

inline void regex_full_match(InferenceContext& node) { node.set_shape(0, node.shape(0)); }

inline void string_concat(InferenceContext& node) { node.set_shape(0, broadcast(node.shape(0), node.shape(1))); }

inline void string_normalizer(InferenceContext& node) {
  enum_attribute(node, "case_change_action", {"NONE", "LOWER", "UPPER"});
  if (!expect_rank_in(node, 0, 1, 2)) return node.set_shape(0, Shape::unranked());
  const Dim& words = node.shape(0)[-1];
  // A result without words holds one empty string.
  const Dim kept = list_length(node, "stopwords") > 0 ? Dim::unknown() : undisputed(maximum(words, 1), words);
  if (node.shape(0).rank() == 1) return node.set_shape(0, {kept});
  expect_shape(node, 0, {1, words});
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
