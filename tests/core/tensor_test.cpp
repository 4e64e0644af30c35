#include "onnxdet/core/tensor.hpp"

#include <limits>
#include <numeric>

#include "onnxdet/core/number.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace tensor_test {

using namespace onnxdet;
using Catch::Contains;
using testing::ScratchFolder;

std::string raw(const Tensor& tensor) {
  std::string bytes;
  tensor.read([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

std::string hex(const Tensor& tensor) {
  std::string digits;
  for (const char byte : raw(tensor)) digits += {"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15]};
  return digits;
}

Tensor borrow(DataType dtype, const Shape& shape, std::string_view bytes) {
  return Tensor::borrow_bytes(dtype, shape, std::as_bytes(std::span(bytes)));
}

TEST_CASE("elements are stored as ONNX packs them") {
  CHECK(hex(Tensor::scalar(1.0F)) == "0000803f");
  CHECK(hex(Tensor::of({1, -2, 3}).cast(DataType::Int4)) == "e103");
  CHECK(hex(Tensor::of({1, -2, -1, 0, 1}).cast(DataType::Int2)) == "3901");
  CHECK(hex(Tensor::of(std::vector<bool>(8, true))) == "0101010101010101");
  CHECK(hex(Tensor::of({1, 2}).cast(DataType::Float16)) == "003c0040");
  CHECK(Tensor::of({"a", "bc"}).strings()[1] == "bc");
  CHECK(Tensor::of({"a", "bc"}).byte_count() == 3);
  CHECK(detail::integers_of(borrow(DataType::Int4, {3}, "\xe1\x03")) == std::vector<std::int64_t>{1, -2, 3});
  CHECK(Tensor::scalar(0.0F) != Tensor::scalar(-0.0F));
  CHECK(Tensor::scalar(1) != Tensor::of({1}));
}

TEST_CASE("data that does not fit its shape is refused with both counts") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(Tensor::of({1, 2, 3}, {2, 2}), Contains("has 4 elements, but 3"));
  CHECK_THROWS_WITH(Tensor::of(std::vector<float>(500), {499}), Contains("has 499 elements, but 500"));
  CHECK_THROWS_WITH(Tensor::of({"a"}, {2}), Contains("has 2 elements, but 1"));
  CHECK_THROWS_WITH(Tensor::of({1, 2}).reshape({3}), Contains("has 3 elements, but 2"));
  CHECK_THROWS_WITH(borrow(DataType::Int4, {5}, "ab"), Contains("takes 3 bytes, but 2"));
  CHECK_THROWS_WITH(Tensor::from_file(DataType::Float, {2}, folder.write("f", "123456789"), 2),
                    Contains("needs 8 bytes at offset 2") && Contains("has 9"));
  CHECK_THROWS_WITH(Tensor::from_file(DataType::Float, {2}, folder / "f", ~std::uint64_t{0}), Contains("past the end"));
  CHECK_THROWS_WITH(Tensor::from_file(DataType::Float, {2}, folder.path()), Contains("cannot open"));
  CHECK_THROWS_WITH(Tensor::of({1}, {"N"}), Contains("static shape"));
  CHECK_THROWS_WITH(borrow(DataType::Float, {1LL << 32, 1LL << 32}, ""), Contains("overflows"));
  CHECK_THROWS_WITH(Tensor::of({1}).values<float>(), Contains("cast it first"));
  CHECK_THROWS_WITH(Tensor::of({"1"}).cast(DataType::Float), Contains("cannot cast"));
  CHECK_THROWS_WITH(raw(Tensor::on_demand(DataType::Float, {2}, [] { return Tensor::of({1, 2}); })),
                    Contains("float[2]") && Contains("int32[2]"));
}

TEST_CASE("a tensor has the same bytes wherever its data lives") {
  const ScratchFolder folder;
  for (const std::size_t count : {0U, 1U, 4U, 5U, 16U, 17U, 64U, 65U, 70'001U}) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), -5.0F);
    const Tensor owned = Tensor::of(values);
    const std::string bytes = raw(owned);
    for (const Tensor& other : {Tensor::of(std::vector(values)), borrow(DataType::Float, {count}, bytes),
                                Tensor::from_file(DataType::Float, {count}, folder.write("f", "odd" + bytes), 3),
                                Tensor::on_demand(DataType::Float, {count}, [&] { return Tensor::of(values); }),
                                Tensor::of(values, {1, count}).reshape({count})}) {
      CHECK(other == owned);
      CHECK((other.values<float>() == values));
      CHECK(detail::data_digest(other) == detail::data_digest(owned));
      CHECK(other.cast(DataType::Int2).cast(DataType::BFloat16) == owned.cast(DataType::Int2).cast(DataType::BFloat16));
    }
  }
}

TEST_CASE("every element type can be borrowed, and stray bits are cleared") {
  const ScratchFolder folder;
  for (int code = 1; code <= 26; ++code) {
    const DataType dtype = *data_type_from_code(code);
    if (dtype == DataType::String) continue;
    const std::string ones(static_cast<std::size_t>((3 * bit_width(dtype) + 7) / 8), '\xff');
    const std::string expected = dtype == DataType::Bool ? "\x01\x01\x01"
                                 : bit_width(dtype) == 4 ? "\xff\x0f"
                                 : bit_width(dtype) == 2 ? "\x3f"
                                                         : ones;
    CHECK(raw(borrow(dtype, {3}, ones)) == expected);
    CHECK(raw(Tensor::from_file(dtype, {3}, folder.write("f", ones))) == expected);
  }
}

TEST_CASE("bytes without an owner are copied, unless they are borrowed by name") {
  const std::size_t size = GENERATE(0U, 3U, 100'000U);
  // A bool of 2 is not in its normal form, which takes another path.
  const DataType dtype = GENERATE(DataType::UInt8, DataType::Bool);
  std::string buffer(size, '\2');
  const Tensor copied = Tensor::from_bytes(dtype, {size}, std::as_bytes(std::span(buffer)));
  const Tensor borrowed = borrow(dtype, {size}, buffer);
  CHECK(copied == borrowed);
  std::fill(buffer.begin(), buffer.end(), '\0');
  CHECK((raw(copied) == std::string(size, dtype == DataType::Bool ? '\1' : '\2')));
  CHECK((raw(borrowed) == buffer));
}

TEST_CASE("moved, borrowed and produced data is not copied") {
  std::vector<std::uint8_t> moved(1000);
  const void* memory = moved.data();
  const Tensor adopted = Tensor::of(std::move(moved), {10, 100});
  CHECK(static_cast<const void*>(detail::resident_bytes(adopted)) == memory);

  auto owner = std::make_shared<std::string>("abcd");
  const Tensor borrowed =
      Tensor::from_bytes(DataType::Int8, {4}, std::as_bytes(std::span(*owner)), owner).reshape({2, 2});
  CHECK(static_cast<const void*>(detail::resident_bytes(borrowed)) == owner->data());
  owner.reset();
  CHECK(raw(borrowed) == "abcd");

  int calls = 0;
  const Tensor lazy = Tensor::on_demand(DataType::Int32, {}, [&] { return Tensor::scalar(++calls > 0 ? 1 : 0); });
  const Tensor derived = lazy.cast(DataType::Int8).reshape({1});
  CHECK(calls == 0);
  CHECK(hex(derived) == "01");
  CHECK(calls == 1);
}

TEST_CASE("a file that changed is an error rather than other data") {
  const ScratchFolder folder;
  const Tensor tensor = Tensor::from_file(DataType::Int8, {2}, folder.write("f", "ab"));
  folder.write("f", "xyz");
  CHECK_THROWS_WITH(raw(tensor), Contains("has changed"));
}

TEST_CASE("a large cast, which goes through a table, equals a small one") {
  std::vector<std::uint64_t> bits(2 * 65536);
  std::iota(bits.begin(), bits.end(), 0);
  for (const DataType from : {DataType::Float16, DataType::BFloat16}) {
    const Tensor once = detail::tensor_from_bits(from, {65536}, std::span(bits).first(65536));
    const std::string half = raw(once.cast(DataType::Float));
    CHECK((raw(detail::tensor_from_bits(from, {bits.size()}, bits).cast(DataType::Float)) == half + half));
  }
}

TEST_CASE("a conversion says what it lost") {
  using detail::Fit;
  const auto fit = [](auto value, DataType dtype) { return detail::encode(detail::number_of(value), dtype).fit; };
  CHECK(fit(0.5, DataType::Int64) == Fit::Truncated);
  CHECK(fit(1e-8, DataType::Float16) == Fit::Flushed);
  CHECK(fit(-1e9, DataType::Float16) == Fit::Overflow);
  CHECK(fit(0.1, DataType::Float) == Fit::Rounded);
  CHECK(fit(std::numeric_limits<double>::infinity(), DataType::Float16) == Fit::Exact);
  CHECK(fit(std::numeric_limits<double>::infinity(), DataType::Float8E4M3FN) == Fit::Overflow);
  CHECK(fit(std::numeric_limits<std::int64_t>::min(), DataType::Int64) == Fit::Exact);
  CHECK(fit(0x1p63, DataType::Int64) == Fit::Overflow);
  CHECK(fit(0x1p64, DataType::UInt64) == Fit::Overflow);
  CHECK(fit(-1, DataType::UInt8) == Fit::Overflow);
  CHECK(fit(2, DataType::Bool) == Fit::Overflow);
  CHECK(fit(1.0, DataType::Bool) == Fit::Exact);

  const auto shown = [](auto value) { return detail::text({detail::number_of(value)}); };
  CHECK(shown(0.1F) + " " + shown(-1e-8) + " " + shown(0.0) + " " + shown(~0ULL) ==
        "0.1 -1e-08 0 18446744073709551615");
}

TEST_CASE("a sparse tensor is checked, and can be made dense") {
  const auto indices = [](std::vector<std::int64_t> values, const Shape& shape) { return Tensor::of(values, shape); };
  const Tensor values = Tensor::of({7, -2});
  const Tensor dense = Tensor::of({0, 7, 0, 0, -2, 0}, {2, 3});
  CHECK(SparseTensor(values, indices({1, 4}, {2}), {2, 3}).to_dense() == dense);
  CHECK(SparseTensor(values.cast(DataType::Int4), indices({0, 1, 1, 1}, {2, 2}), {2, 3}).to_dense() ==
        dense.cast(DataType::Int4));
  CHECK(SparseTensor(values, indices({1, 99'999}, {2}), {100'000}).to_dense().values<std::int32_t>().back() == -2);
  CHECK_THROWS_WITH(SparseTensor(values, indices({4, 4}, {2}), {2, 3}), Contains("must ascend"));
  CHECK_THROWS_WITH(SparseTensor(values, indices({0, 3, 1, 1}, {2, 2}), {2, 3}), Contains("outside shape [2,3]"));
  CHECK_THROWS_WITH(SparseTensor(values, Tensor::of({1, 4}), {2, 3}), Contains("int64[2] or int64[2,2]"));
}

TEST_CASE("strings are rearranged as numbers are") {
  const Tensor words = Tensor::of({"a", "b", "c", "d", "e", "f"}, {2, 3});
  CHECK(words.transpose() == Tensor::of({"a", "d", "b", "e", "c", "f"}, {3, 2}));
  CHECK(words.slice(-1, 2, -9, -2) == Tensor::of({"c", "a", "f", "d"}, {2, 2}));
  CHECK(Tensor::concat({words.slice(1, 2, 3), words.slice(1, 0, 0), words.slice(1, 0, 1)}, 1) ==
        Tensor::of({"c", "a", "f", "d"}, {2, 2}));
}

TEST_CASE("a rearrangement that makes no sense is refused") {
  const Tensor matrix = Tensor::of({1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK_THROWS_WITH(matrix.transpose({0}), Contains("takes 2 axes, not 1"));
  CHECK_THROWS_WITH(matrix.transpose({1, -1}), Contains("axis 1 is given twice"));
  CHECK_THROWS_WITH(matrix.slice(2, 0, 1), Contains("int32[2,3] has no axis 2"));
  CHECK_THROWS_WITH(matrix.slice(0, 0, 1, 0), Contains("step"));
  CHECK_THROWS_WITH(Tensor::concat({}, 0), Contains("no tensors"));
  CHECK_THROWS_WITH(Tensor::concat({matrix, matrix.transpose()}, 0), Contains("part 1 is int32[3,2]"));
  CHECK_THROWS_WITH(Tensor::concat({matrix, matrix.reshape({6})}, 0), Contains("part 1 is int32[6]"));
  CHECK_THROWS_WITH(Tensor::concat({matrix, matrix.cast(DataType::Float)}, 0), Contains("part 1 is float[2,3]"));
}

TEST_CASE("a rearranged tensor reads its sources only when it is read, and each once") {
  int calls = 0;
  const Tensor lazy = Tensor::on_demand(DataType::Int32, {300, 500}, [&] {
    ++calls;
    return Tensor::of(std::vector<std::int32_t>(150'000, 7), {300, 500});
  });
  const Tensor derived = Tensor::concat({lazy.transpose(), lazy.reshape({500, 300})}, 1).slice(0, -1, 0, -2);
  CHECK(calls == 0);
  CHECK(derived == Tensor::of(std::vector<std::int32_t>(150'000, 7), {250, 600}));
  CHECK(calls == 2);
}

TEST_CASE("rearranging holds no more of its source than it needs") {
  // Reading all of this, or holding it, would never end.
  const Tensor vast =
      SparseTensor(Tensor::of({1, 2}), Tensor::of<std::int64_t>({1, (1LL << 50) - 2}), {1LL << 46, 4, 4}).to_dense();
  const Tensor ends = Tensor::concat({vast, vast}, 0).transpose({0, 2, 1}).slice(0, (1LL << 46) - 1, (1LL << 46) + 1);
  std::vector<std::int32_t> expected(32);
  expected[11] = 2;
  expected[16 + 4] = 1;
  CHECK(ends.values<std::int32_t>() == expected);
}

}  // namespace tensor_test
