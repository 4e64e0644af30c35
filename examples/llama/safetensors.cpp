#include "safetensors.hpp"

#include <set>
#include <vector>

#include "json.hpp"

namespace llama {
namespace {

using onnxdet::DataType;

constexpr std::uint64_t largest_header = 100'000'000;  // The format's own limit.

const json& member(const json& object, const char* name) {
  if (!object.contains(name)) throw std::runtime_error(std::string("it has no ") + name);
  return object.at(name);
}

std::vector<std::int64_t> sizes_in(const json& entry, const char* name) {
  const json& list = member(entry, name);
  if (!list.is_array()) throw std::runtime_error(std::string(name) + " is " + describe(list) + ", not a list");
  std::vector<std::int64_t> sizes;
  for (const json& size : list) {
    if (!size.is_number_unsigned() || size.get<std::int64_t>() < 0) {
      throw std::runtime_error(std::string(name) + " holds " + describe(size) + ", which is not a size");
    }
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

DataType dtype_in(const json& entry) {
  const json& name = member(entry, "dtype");
  if (name == "F32") return DataType::Float;
  if (name == "F16") return DataType::Float16;
  if (name == "BF16") return DataType::BFloat16;
  throw std::runtime_error("its dtype is " + describe(name) + ", but only F32, F16 and BF16 are supported");
}

StoredTensor parse_entry(const json& entry, std::uint64_t data_size) {
  const onnxdet::Type type(dtype_in(entry), sizes_in(entry, "shape"));
  const std::vector<std::int64_t> range = sizes_in(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) throw std::runtime_error("data_offsets is not a start and an end");
  if (static_cast<std::uint64_t>(range[1]) > data_size) {
    throw std::runtime_error("its data ends past the end of the file; was the download cut off?");
  }
  // Arithmetic on dimensions gives an unknown one if it overflows.
  if (type.shape().element_count() * (bit_width(type.dtype()) / 8) != range[1] - range[0]) {
    throw std::runtime_error(to_string(type) + " does not take " + std::to_string(range[1] - range[0]) + " bytes");
  }
  return {type, static_cast<std::uint64_t>(range[0])};
}

void add_tensors(const std::filesystem::path& path, Checkpoint& checkpoint) try {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open it");
  std::string prefix(8, '\0');
  if (!file.read(prefix.data(), 8)) throw std::runtime_error("it is too short to have a header");
  if (prefix == "version ") throw std::runtime_error("it is a Git LFS pointer; run git lfs pull");

  std::uint64_t header_size = 0;
  for (std::size_t i = 0; i < 8; ++i) header_size |= std::uint64_t{static_cast<unsigned char>(prefix[i])} << (8 * i);
  const std::uint64_t rest = std::filesystem::file_size(path) - 8;
  if (header_size > std::min(rest, largest_header)) {
    throw std::runtime_error("it is cut off or not safetensors: it claims a header of " + std::to_string(header_size) +
                             " bytes");
  }
  std::string header(static_cast<std::size_t>(header_size), '\0');
  file.read(header.data(), static_cast<std::streamsize>(header_size));

  for (const auto& [name, stored] : parse_safetensors_header(header, rest - header_size)) {
    const auto tensor =
        onnxdet::Tensor::from_file(stored.type.dtype(), stored.type.shape(), path, 8 + header_size + stored.offset);
    if (!checkpoint.emplace(name, tensor).second) throw std::runtime_error("another shard has " + quote(name) + " too");
  }
} catch (const std::runtime_error& error) {
  throw std::runtime_error(quote(path.string()) + ": " + error.what());
}

std::set<std::string> shards_in(const std::filesystem::path& index_path) {
  const json index = read_object(index_path);
  if (!index.contains("weight_map")) throw std::runtime_error(quote(index_path.string()) + " has no weight_map");
  std::set<std::string> shards;
  for (const json& shard : index.at("weight_map")) {
    if (!shard.is_string() || std::filesystem::path(shard.get<std::string>()).has_parent_path()) {
      throw std::runtime_error(quote(index_path.string()) + ": " + describe(shard) + " is not a file in its folder");
    }
    shards.insert(shard.get<std::string>());
  }
  return shards;
}

}  // namespace

std::map<std::string, StoredTensor> parse_safetensors_header(std::string_view header, std::uint64_t data_size) {
  const json entries = parse_object(header, "the header");
  std::map<std::string, StoredTensor> tensors;
  for (const auto& entry : entries.items()) {
    try {
      if (entry.key() != "__metadata__") tensors.emplace(entry.key(), parse_entry(entry.value(), data_size));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("tensor " + quote(entry.key()) + ": " + error.what());
    }
  }
  return tensors;
}

Checkpoint open_checkpoint(const std::filesystem::path& folder) {
  const std::filesystem::path whole = folder / "model.safetensors";
  const std::filesystem::path index = folder / "model.safetensors.index.json";
  Checkpoint checkpoint;
  if (exists(whole) || !exists(index)) {
    add_tensors(whole, checkpoint);
  } else {
    for (const std::string& shard : shards_in(index)) add_tensors(folder / shard, checkpoint);
  }
  return checkpoint;
}

}  // namespace llama
