// The operators of ai.onnx.ml that encode, scale and select features.
//
// Where the specification leaves a result's shape open, it is what onnxruntime gives: a lone example comes back as a
// batch of one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/infer/expect.hpp"
#include "onnxdet/infer/rules/families.hpp"

namespace onnxdet::inline v1::detail {
namespace ml_features {

inline void array_feature_extractor(InferenceContext& node) {
  if (!expect_rank_in(node, 0, 1)) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = node.shape(0).dims();
  if (const auto indices = node.integers(1); indices && dims.back().is_static()) {
    for (const std::int64_t index : *indices) {
      if (index < 0 || index >= dims.back().size()) {
        fail(ErrorCode::ShapeMismatch,
             {node.input_name(1), " holds the index ", index, ", but the last axis has size ", dims.back()});
      }
    }
  }
  dims.back() = node.shape(1).element_count();
  if (dims.size() == 1) dims.insert(dims.begin(), 1);
  node.set_shape(0, dims);
}

inline void binarizer(InferenceContext& node) { node.set_type(0, node.type(0)); }

inline void cast_map(InferenceContext& node) {
  const std::string_view to = enum_attribute(node, "cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"});
  const DataType dtype = to == "TO_FLOAT" ? DataType::Float : to == "TO_STRING" ? DataType::String : DataType::Int64;
  const bool sparse = enum_attribute(node, "map_form", {"DENSE", "SPARSE"}) == "SPARSE";
  node.set_type(0, {dtype, {1, sparse ? Dim(bounded_attribute(node, "max_map", 1)) : Dim::unknown()}});
}

inline void swap_strings_and_integers(InferenceContext& node) {
  node.set_type(0, {node.dtype(0) == DataType::String ? DataType::Int64 : DataType::String, node.shape(0)});
}

inline void category_mapper(InferenceContext& node) {
  expect_same_length(node, "cats_strings", "cats_int64s");
  swap_strings_and_integers(node);
}

/// The length of the list `name`, in which keys of type `key` are looked up.
inline std::size_t key_count(const InferenceContext& node, std::string_view name, DataType key) {
  if (list_dtype(node, name) != key) {
    fail(ErrorCode::TypeMismatch,
         {"attribute ", quote(name), " does not suit ", node.input_name(0), ", which is ", node.type(0)});
  }
  return list_length(node, name);
}

inline void dict_vectorizer(InferenceContext& node) {
  const Type& map = node.type(0);
  const std::size_t words = key_count(node, one_list_of(node, {"int64_vocabulary", "string_vocabulary"}), map.key());
  node.set_type(0, {map.element().dtype(), {1, words}});
}

inline void feature_vectorizer(InferenceContext& node) {
  if (list_length(node, "inputdimensions") == 0) {
    fail(ErrorCode::InvalidAttribute, {"attribute 'inputdimensions' is needed, with one size for each input"});
  }
  Dim columns = 0;
  for (const std::int64_t size : per_axis_attribute(node, "inputdimensions", node.input_count(), 0)) {
    columns = columns + size;
  }
  Dim rows = Dim::unknown();
  for (std::size_t input = 0; input < node.input_count(); ++input) {
    if (!expect_rank_in(node, input, 1)) continue;
    const Shape& shape = node.shape(input);
    rows = unify(rows, shape.rank() == 1 ? Dim(1) : shape[0], "the inputs' numbers of rows");
  }
  node.set_shape(0, {rows, columns});
}

/// Whether a list with one item for all features, or one for each, may fit input 0.
inline bool fits_features(const InferenceContext& node, std::size_t length) {
  if (!expect_rank_in(node, 0, 1) || node.shape(0).rank() > 2) return true;
  const Dim& features = node.shape(0)[-1];
  return length == 1 || !features.is_static() || features == length;
}

inline std::string misfit(const InferenceContext& node, std::string_view name) {
  return text({"attribute ", quote(name), " must have one item, or one for each feature of ", node.shape(0),
               ", but has ", list_length(node, name)});
}

inline void imputer(InferenceContext& node) {
  const std::string_view values = one_list_of(node, {"imputed_value_floats", "imputed_value_int64s"});
  const std::size_t length = key_count(node, values, is_integer(node.dtype(0)) ? DataType::Int64 : DataType::Float);
  if (!fits_features(node, length)) node.refuse_or_warn(ErrorCode::InvalidAttribute, {misfit(node, values)});
  node.set_type(0, node.type(0));
}

inline void scaler(InferenceContext& node) {
  expect_same_length(node, "offset", "scale");
  const std::size_t length = list_length(node, "scale");
  if (length == 0 || !fits_features(node, length)) fail(ErrorCode::InvalidAttribute, {misfit(node, "scale")});
  node.set_shape(0, node.shape(0));
}

/// The specification lets the last of two equal keys win, and onnxruntime the first.
inline void check_repeated_keys(const InferenceContext& node, std::string_view keys, std::string_view values) {
  const std::vector<std::size_t> first_key = first_occurrences(*node.attribute(keys));
  const std::vector<std::size_t> first_value = first_occurrences(*node.attribute(values));
  for (std::size_t i = 0; i < first_key.size(); ++i) {
    if (first_value[i] == first_value[first_key[i]]) continue;
    return node.refuse_or_warn(ErrorCode::InvalidAttribute, {"items ", first_key[i], " and ", i, " of attribute ",
                                                             quote(keys), " are one key, but have different values"});
  }
}

inline void label_encoder(InferenceContext& node) {
  if (node.version() == 1) return swap_strings_and_integers(node);
  const std::string_view keys = one_list_of(node, {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"});
  const std::string_view values =
      one_list_of(node, {"values_floats", "values_int64s", "values_strings", "values_tensor"});
  key_count(node, keys, node.dtype(0));
  expect_same_length(node, values, keys);
  check_repeated_keys(node, keys, values);
  const DataType dtype = list_dtype(node, values);
  if (const Attribute* fallback = node.attribute("default_tensor")) {
    const Tensor& tensor = fallback->as_tensor();
    if (tensor.dtype() != dtype || tensor.element_count() != 1) {
      fail(ErrorCode::InvalidAttribute,
           {"attribute 'default_tensor' must be one ", dtype, " like the values, but is ", tensor.type()});
    }
  }
  node.set_type(0, {dtype, node.shape(0)});
}

inline void normalizer(InferenceContext& node) {
  enum_attribute(node, "norm", {"MAX", "L1", "L2"});
  expect_rank_in(node, 0, 1, 2);
  node.set_shape(0, node.shape(0));
}

inline void one_hot_encoder(InferenceContext& node) {
  const DataType key = node.dtype(0) == DataType::String ? DataType::String : DataType::Int64;
  const std::size_t categories = key_count(node, one_list_of(node, {"cats_int64s", "cats_strings"}), key);
  if (!node.shape(0).is_ranked()) return node.set_shape(0, Shape::unranked());
  std::vector<Dim> dims = node.shape(0).dims();
  dims.emplace_back(categories);
  node.set_shape(0, dims);
}

inline void zip_map(InferenceContext& node) {
  const std::string_view labels = one_list_of(node, {"classlabels_int64s", "classlabels_strings"});
  if (expect_rank_in(node, 0, 1, 2)) {
    expect_size(node.shape(0)[-1], list_length(node, labels), "the number of scores in a row, one for each label,");
  }
  node.set_type(0, Type::sequence(Type::map(list_dtype(node, labels), {DataType::Float, {}})));
}

}  // namespace ml_features

ONNXDET_API RuleTable ml_features_rules() {
  static constexpr RuleEntry rules[] = {
      {"ArrayFeatureExtractor", ml_features::array_feature_extractor},
      {"Binarizer", ml_features::binarizer},
      {"CastMap", ml_features::cast_map},
      {"CategoryMapper", ml_features::category_mapper},
      {"DictVectorizer", ml_features::dict_vectorizer},
      {"FeatureVectorizer", ml_features::feature_vectorizer},
      {"Imputer", ml_features::imputer},
      {"LabelEncoder", ml_features::label_encoder},
      {"Normalizer", ml_features::normalizer},
      {"OneHotEncoder", ml_features::one_hot_encoder},
      {"Scaler", ml_features::scaler},
      {"ZipMap", ml_features::zip_map},
  };
  return rules;
}

}  // namespace onnxdet::inline v1::detail
