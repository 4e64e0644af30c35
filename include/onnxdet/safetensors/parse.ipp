#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "onnxdet/core/tensor.hpp"
#include "onnxdet/io/external_data.hpp"
#include "onnxdet/safetensors/parse.hpp"

namespace onnxdet::inline v1::detail::safetensors {

using Json = nlohmann::json;

/// These are all of the format's types but its two 6-bit floats, which ONNX lacks.
inline constexpr std::pair<std::string_view, DataType> dtypes[] = {
    {"BOOL", DataType::Bool},
    {"U8", DataType::UInt8},
    {"U16", DataType::UInt16},
    {"U32", DataType::UInt32},
    {"U64", DataType::UInt64},
    {"I8", DataType::Int8},
    {"I16", DataType::Int16},
    {"I32", DataType::Int32},
    {"I64", DataType::Int64},
    {"F4", DataType::Float4E2M1},
    {"F8_E4M3", DataType::Float8E4M3FN},
    {"F8_E4M3FNUZ", DataType::Float8E4M3FNUZ},
    {"F8_E5M2", DataType::Float8E5M2},
    {"F8_E5M2FNUZ", DataType::Float8E5M2FNUZ},
    {"F8_E8M0", DataType::Float8E8M0},
    {"F16", DataType::Float16},
    {"BF16", DataType::BFloat16},
    {"F32", DataType::Float},
    {"F64", DataType::Double},
    {"C64", DataType::Complex64},
};

/// Shows a value in a message. A container is only named, because printing it would recurse as deep as the file nests.
inline std::string describe_json(const Json& value) {
  if (value.is_string()) return text({quote(value.get_ref<const std::string&>())});
  return value.is_structured() ? text({"an ", value.type_name()}) : value.dump();
}

inline Json parse_object(std::string_view json, const char* what) {
  try {
    Json parsed = Json::parse(json);
    if (!parsed.is_object()) fail(ErrorCode::InvalidModel, {what, " is ", describe_json(parsed), ", not an object"});
    return parsed;
  } catch (const Json::exception& error) {
    // The parser's message ends with the token that it was reading, which may be as long as the file.
    const std::string_view cause = std::string_view(error.what()).substr(0, 300);
    fail(ErrorCode::InvalidModel, {what, " is not JSON in UTF-8: ", escape_text(cause)});
  }
}

inline const Json& member_of(const Json& object, const char* name) {
  if (!object.contains(name)) fail(ErrorCode::InvalidModel, {"it has no ", name});
  return object.at(name);
}

inline std::vector<std::int64_t> sizes_in(const Json& entry, const char* name) {
  const Json& list = member_of(entry, name);
  if (!list.is_array()) fail(ErrorCode::InvalidModel, {name, " is ", describe_json(list), ", not an array"});
  std::vector<std::int64_t> sizes;
  for (const Json& size : list) {
    if (!size.is_number_unsigned() || !std::in_range<std::int64_t>(size.get<std::uint64_t>())) {
      fail(ErrorCode::InvalidModel, {name, " holds ", describe_json(size), ", which is not a size"});
    }
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

inline DataType dtype_in(const Json& entry) {
  const Json& given = member_of(entry, "dtype");
  for (const auto& [name, dtype] : dtypes) {
    if (given.is_string() && given.get_ref<const std::string&>() == name) return dtype;
  }
  fail(ErrorCode::InvalidModel, {"its dtype is ", describe_json(given), ", for which ONNX has no element type"});
}

inline StoredTensor parse_entry(const std::string& name, const Json& entry) try {
  const DataType dtype = dtype_in(entry);
  const Type type(dtype, sizes_in(entry, "shape"));
  const std::uint64_t size = raw_size(dtype, type.shape());
  const std::vector<std::int64_t> range = sizes_in(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) {
    fail(ErrorCode::InvalidModel, {"data_offsets is not a start and an end"});
  }
  if (std::cmp_not_equal(size, range[1] - range[0])) {
    fail(ErrorCode::InvalidModel, {type, " takes ", size, " bytes, but data_offsets gives it ", range[1] - range[0]});
  }
  return {type, static_cast<std::uint64_t>(range[0]), size};
} catch (const Error& error) {
  fail(error.code(), {"tensor ", quote(name), ": ", error.what()});
}

/// The format forbids gaps and overlaps, so a small file cannot stand for a huge model, or hide other content.
inline std::uint64_t contiguous_size(const std::map<std::string, StoredTensor>& tensors) {
  std::set<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> in_file_order;
  for (const auto& [name, stored] : tensors) in_file_order.emplace(stored.offset, stored.size, name);
  std::uint64_t end = 0;
  for (const auto& [offset, size, name] : in_file_order) {
    if (offset != end) {
      fail(ErrorCode::InvalidModel, {"tensor ", quote(name), offset < end ? " overlaps another" : " follows a gap",
                                     ": it starts at byte ", offset, " of the data, not at ", end});
    }
    end += size;
  }
  return end;
}

ONNXDET_API Header parse_header(std::string_view text) {
  const Json entries = parse_object(text, "the header");
  Header header;
  for (const auto& [name, entry] : entries.get_ref<const Json::object_t&>()) {
    if (name != "__metadata__") header.tensors.emplace(name, parse_entry(name, entry));
  }
  header.data_size = contiguous_size(header.tensors);
  return header;
}

ONNXDET_API std::map<std::string, std::vector<std::string>> parse_index(std::string_view text) {
  const Json index = parse_object(text, "the index");
  const Json& shard_of = member_of(index, "weight_map");
  if (!shard_of.is_object()) {
    fail(ErrorCode::InvalidModel, {"weight_map is ", describe_json(shard_of), ", not an object"});
  }
  std::map<std::string, std::vector<std::string>> shards;
  for (const auto& [name, shard] : shard_of.get_ref<const Json::object_t&>()) {
    const auto* path = shard.get_ptr<const std::string*>();
    if (const char* problem = path != nullptr ? location_problem(*path) : "it is not a string") {
      fail(ErrorCode::InvalidModel,
           {"the shard of ", quote(name), ", ", describe_json(shard), ", is refused: ", problem});
    }
    shards[*path].push_back(name);
  }
  return shards;
}

}  // namespace onnxdet::inline v1::detail::safetensors
