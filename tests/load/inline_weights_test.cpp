// Weights in the model's own file, which `load` either copies or leaves there.
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "onnxdet/load.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"

using namespace onnxdet;
using testing::ScratchFolder;
namespace fs = std::filesystem;

namespace {

const LoadOptions on_disk{.leave_weights_on_disk = true};

/// Its names and weights straddle the windows in which a file is read.
Model counting_from(std::int32_t first) {
  GraphBuilder g("m");
  for (const std::size_t count : {3U, 5000U, 256U, 257U, 20000U}) {
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    const std::string name = std::to_string(count);
    g.add_output(name + std::string(count, 'y'), op::Neg(g.add_initializer(name, Tensor::of(numbers))));
  }
  return g.finish();
}

}  // namespace

TEST_CASE("by default a model does not depend on its file") {
  const ScratchFolder folder;
  counting_from(1).save(folder / "m.onnx");
  const Model loaded = load(folder / "m.onnx");
  folder.write("m.onnx", "");
  CHECK(loaded.digest() == counting_from(1).digest());

  std::string bytes = loaded.serialize();
  const Model from_memory = deserialize(bytes);
  bytes.assign(bytes.size(), '\0');
  CHECK(from_memory.digest() == loaded.digest());
}

TEST_CASE("weights on disk are the same weights, and no external data") {
  const ScratchFolder folder;
  counting_from(1).save(folder / "m.onnx");
  const Model loaded = load(folder / "m.onnx", on_disk);
  CHECK(loaded.digest() == counting_from(1).digest());
  CHECK(fingerprint(loaded) == fingerprint(counting_from(1)));
  CHECK(data_files_of(loaded).empty());
  for (const ValueView& weight : loaded.graph().initializers())
    CHECK_FALSE(detail::is_external_data(*weight.constant()));
}

TEST_CASE("weights on disk outlive a save over their file, and its removal") {
  const ScratchFolder folder;
  const fs::path path = folder / "m.onnx";
  counting_from(1).save(path);
  const Model loaded = load(path, on_disk);
  SECTION("by the model itself, more than once") {
    for (const char* data : {"", "m.data", ""}) {
      loaded.save(path, {.external_data = data});
      CHECK(load(path).digest() == counting_from(1).digest());
    }
  }
  SECTION("by another model") { counting_from(2).save(path); }
  SECTION("removed") { fs::remove(path); }
  CHECK(loaded.digest() == counting_from(1).digest());
}

TEST_CASE("weights on disk are never read from a file that was rewritten") {
  const ScratchFolder folder;
  const fs::path path = folder / "m.onnx";
  counting_from(1).save(path);
  const Model loaded = load(path, on_disk);
  CHECK_REFUSED(loaded.save(folder / "new.onnx", {.external_data = "m.onnx"}), Io, "the model that was loaded");

  const fs::file_time_type written = fs::last_write_time(path);
  folder.write("m.onnx", counting_from(2).serialize());
  fs::last_write_time(path, written + std::chrono::seconds(2));  // The clock may not have ticked.
  const auto before = folder.files();
  CHECK_REFUSED(loaded.digest(), Io, "has changed");
  CHECK_REFUSED(loaded.save(path), Io, "has changed");
  CHECK((folder.files() == before));
}

TEST_CASE("bools and padding bits are cleaned wherever the weights are") {
  const ScratchFolder folder;
  GraphBuilder g("m");
  g.add_output("a", g.add_initializer("bools", Tensor::of(std::vector(2000, true))));
  g.add_output("b", g.add_initializer("nibbles", Tensor::of(std::vector(4001, 7)).cast(DataType::Int4)));
  const std::string clean = g.finish().serialize();
  std::string bytes = clean;
  bytes.at(bytes.find(std::string(2000, '\1')) + 1000) = '\x80';
  bytes.at(bytes.find(std::string(2000, '\x77')) + 2000) = '\xF7';
  const fs::path path = folder.write("m.onnx", bytes);
  CHECK((load(path).serialize() == clean));
  CHECK((load(path, on_disk).serialize() == clean));
}

TEST_CASE("a file that ends among its weights is cut off") {
  const ScratchFolder folder;
  const std::string bytes = counting_from(1).serialize();
  const fs::path path = folder.write("m.onnx", bytes.substr(0, bytes.size() / 2));
  CHECK_REFUSED(load(path, on_disk), InvalidModel, "cut off");
}
