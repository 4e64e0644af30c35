// The bytes that stand for types, tensors and attributes in a fingerprint.
//
// Users store fingerprints, so none of this may ever change. See docs/fingerprint-definition.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/hash.hpp"
#include "onnxdet/core/attribute.hpp"

namespace onnxdet::inline v1::detail {

class Encoding {
 public:
  ONNXDET_API void number(std::int64_t value);
  void count(std::uint64_t value) { number(static_cast<std::int64_t>(value)); }
  ONNXDET_API void text(std::string_view value);
  ONNXDET_API void hash(const Digest& value);
  /// Null for no type.
  ONNXDET_API void type(const Type* value);
  /// All but its name. Subgraphs are only counted.
  ONNXDET_API void attribute_value(const Attribute& attribute);
  ONNXDET_API void attributes(std::span<const Attribute> all);

  std::string_view bytes() const { return bytes_; }
  void clear() { bytes_.clear(); }

 private:
  std::string bytes_;
};

/// Covers the element type, the shape and the data, which is streamed.
ONNXDET_API Digest value_digest(const Tensor& tensor);
ONNXDET_API Digest value_digest(const SparseTensor& tensor);

/// The same tensor with row-major positions as its indices, and without names or doc strings.
ONNXDET_API SparseTensor with_positions(const SparseTensor& tensor);

/// By name, without absent ones. Two of one name are an error.
ONNXDET_API std::vector<const Attribute*> attributes_by_name(std::span<const Attribute> attributes);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/compare/encoding.ipp"
#endif
