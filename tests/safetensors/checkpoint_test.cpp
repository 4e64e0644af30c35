#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

#include "onnxdet/safetensors.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"

using namespace onnxdet;

namespace {

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape, std::size_t start,
                  std::size_t end) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":[)" +
         std::to_string(start) + "," + std::to_string(end) + "]}";
}

std::string length_prefix(std::uint64_t length) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(length >> (8 * i));
  return bytes;
}

std::string with_header(const std::string& header) { return length_prefix(header.size()) + header; }

std::string file_of(const std::string& entries, const std::string& data) {
  return with_header("{" + entries + "}  ") + data;
}

std::string one_byte(const std::string& name, char value) { return file_of(entry(name, "U8", "[]", 0, 1), {value}); }

std::string index_of(const std::string& weight_map) { return R"({"weight_map":{)" + weight_map + "}}"; }

}  // namespace

TEST_CASE("a safetensors file gives lazy tensors") {
  const testing::ScratchFolder folder;
  const std::string entries = R"("__metadata__":{"format":"pt"},)" + entry("a", "I16", "[2,1]", 1, 5) + "," +
                              entry("b", "U8", "[]", 0, 1) + "," + entry("empty", "F32", "[0,3]", 1, 1);
  const auto tensors = load_safetensors(folder.write("weights.bin", file_of(entries, "\x07\x01\x02\xfe\xff")));
  CHECK(tensors.size() == 3);
  CHECK(tensors.at("a") == Tensor::of<std::int16_t>({513, -2}, {2, 1}));
  CHECK(tensors.at("b") == Tensor::scalar(std::uint8_t{7}));
  CHECK(tensors.at("empty").type() == Type(DataType::Float, {0, 3}));

  folder.write("weights.bin", "");
  CHECK_REFUSED(tensors.at("a").loaded(), Io, "has changed");
}

TEST_CASE("each safetensors dtype has its element type") {
  const testing::ScratchFolder folder;
  const std::vector<std::tuple<std::string, std::string, std::size_t>> pairs_of_elements{
      {"BOOL", "bool", 2},
      {"U8", "uint8", 2},
      {"U16", "uint16", 4},
      {"U32", "uint32", 8},
      {"U64", "uint64", 16},
      {"I8", "int8", 2},
      {"I16", "int16", 4},
      {"I32", "int32", 8},
      {"I64", "int64", 16},
      {"F4", "float4e2m1", 1},
      {"F8_E4M3", "float8e4m3fn", 2},
      {"F8_E4M3FNUZ", "float8e4m3fnuz", 2},
      {"F8_E5M2", "float8e5m2", 2},
      {"F8_E5M2FNUZ", "float8e5m2fnuz", 2},
      {"F8_E8M0", "float8e8m0", 2},
      {"F16", "float16", 4},
      {"BF16", "bfloat16", 4},
      {"F32", "float", 8},
      {"F64", "double", 16},
      {"C64", "complex64", 16}};
  for (const auto& [dtype, expected, size] : pairs_of_elements) {
    folder.write("model.safetensors", file_of(entry("w", dtype, "[2]", 0, size), std::string(size, '\1')));
    CHECK(to_string(load_safetensors(folder.path()).at("w").loaded().dtype()) == expected);
  }
}

TEST_CASE("a damaged safetensors file is refused") {
  const testing::ScratchFolder folder;
  const auto load = [&](const std::string& content) {
    return load_safetensors(folder.write("w.safetensors", content));
  };
  const std::string pair = entry("a", "U8", "[2]", 0, 2);
  const std::string nested = std::string(100'000, '[') + std::string(100'000, ']');

  CHECK_REFUSED(load(""), InvalidModel, "w.safetensors': it is too short");
  CHECK_REFUSED(load("version https://git-lfs.github.com/spec/v1\n"), InvalidModel, "Git LFS");
  CHECK_REFUSED(load(std::string(20, '\xff')), InvalidModel, "not safetensors");
  CHECK_REFUSED(load(with_header("{\"\xff\":1}")), InvalidModel, "not JSON in UTF-8");
  CHECK_REFUSED(load(with_header("[]")), InvalidModel, "the header is an array");
  CHECK_REFUSED(load(file_of(pair, "x")), InvalidModel, "cut off");
  CHECK_REFUSED(load(file_of(pair, "xyz")), InvalidModel, "describes 2 bytes of data, but it has 3");
  CHECK_REFUSED(load(file_of(pair + "," + entry("b", "U8", "[]", 1, 2), "xy")), InvalidModel, "'b' overlaps");
  CHECK_REFUSED(load(file_of(pair + "," + entry("b", "U8", "[]", 3, 4), "wxyz")), InvalidModel, "'b' follows a gap");
  CHECK_REFUSED(load(file_of(R"("\u001b[2J":1)", "")), InvalidModel, "tensor '\\x1b[2J': it has no dtype");
  CHECK_REFUSED(load(file_of(entry("a", "F6_E2M3", "[4]", 0, 3), "xyz")), InvalidModel, "'F6_E2M3'");
  CHECK_REFUSED(load(file_of(entry("a", "U8", "2", 0, 2), "xy")), InvalidModel, "not an array");
  CHECK_REFUSED(load(file_of(entry("a", "U8", "[-1]", 0, 2), "xy")), InvalidModel, "-1, which is not a size");
  CHECK_REFUSED(load(file_of(entry("a", "U8", "[9223372036854775808]", 0, 2), "xy")), InvalidModel, "not a size");
  CHECK_REFUSED(load(file_of(entry("a", "U8", nested, 0, 2), "xy")), InvalidModel, "shape holds an array");
  CHECK_REFUSED(load(file_of(entry("a", "U8", "[4294967296,4294967296]", 0, 0), "")), InvalidTensor, "overflows");
  CHECK_REFUSED(load(file_of(entry("a", "U8", "[2]", 2, 0), "xy")), InvalidModel, "a start and an end");
  CHECK_REFUSED(load(file_of(entry("a", "F32", "[2]", 0, 2), "xy")), InvalidModel, "takes 8 bytes");

  std::filesystem::resize_file(folder.write("huge", length_prefix(100'000'001)), 100'000'009);
  CHECK_REFUSED(load_safetensors(folder / "huge"), LimitExceeded, "past the limit");
  CHECK_REFUSED(load_safetensors(folder / "absent"), Io, "cannot open");
  CHECK_REFUSED(load_safetensors(folder.path()), Io, "has neither");
}

TEST_CASE("an index joins its shards") {
  const testing::ScratchFolder folder;
  folder.write("one", one_byte("a", 1));
  folder.write("two", one_byte("b", 2));
  folder.write("copy", file_of(entry("a", "U8", "[]", 0, 1) + "," + entry("c", "U8", "[]", 1, 2), "xy"));
  const auto load = [&](const std::string& index) {
    folder.write("model.safetensors.index.json", index);
    return load_safetensors(folder.path());
  };

  const auto tensors = load(index_of(R"("a":"one","b":"two")"));
  CHECK(tensors.size() == 2);
  CHECK(tensors.at("b") == Tensor::scalar(std::uint8_t{2}));

  CHECK_REFUSED(load("{}"), InvalidModel, "index.json': it has no weight_map");
  CHECK_REFUSED(load(R"({"weight_map":["one"]})"), InvalidModel, "weight_map is an array");
  CHECK_REFUSED(load(index_of(R"("a":1)")), InvalidModel, "not a string");
  CHECK_REFUSED(load(index_of(R"("a":"three")")), Io, "three");
  CHECK_REFUSED(load(index_of(R"("a":"two")")), InvalidModel, "shard 'two' lacks 'a'");
  CHECK_REFUSED(load(index_of(R"("a":"one","c":"copy")")), InvalidModel, "two shards have 'a'");
}

TEST_CASE("an index cannot lead out of its folder") {
  const testing::ScratchFolder folder;
  std::filesystem::create_directory(folder / "blobs");
  std::filesystem::create_directory(folder / "snapshot");
  const std::filesystem::path outside = folder.write("blobs/1", one_byte("a", 1));
  std::filesystem::create_symlink("../blobs/1", folder / "snapshot/link");
  const auto load = [&](const std::string& shard) {
    return load_safetensors(folder.write("snapshot/index.json", index_of(R"("a":")" + shard + '"')));
  };
  CHECK_REFUSED(load("../blobs/1"), InvalidModel, "through '..'");
  CHECK_REFUSED(load(outside.generic_string()), InvalidModel, "it is absolute");
  CHECK_REFUSED(load(R"(a\\b/../../blobs/1)"), InvalidModel, "leaves the model's folder");
  CHECK_REFUSED(load("link"), InvalidModel, "through a symbolic link");

  // In Hugging Face's cache the index is a link too.
  std::filesystem::rename(folder / "snapshot/index.json", folder / "blobs/2");
  std::filesystem::create_symlink("../blobs/2", folder / "snapshot/index.json");
  CHECK(load_safetensors(folder / "snapshot/index.json").at("a") == Tensor::scalar(std::uint8_t{1}));
}
