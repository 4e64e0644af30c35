// Saving a loaded model among its own files.
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "onnxdet/load/load.hpp"
#include "onnxdet/load/test_data.hpp"
#include "onnxdet/onnxdet.hpp"
#include "support/catch.hpp"
#include "support/refusal.hpp"
#include "support/scratch_folder.hpp"

namespace saving_over_test {

using namespace onnxdet;
using testing::ScratchFolder;
namespace fs = std::filesystem;

const SaveOptions external{.external_data = "m.data"};

Model model_of(const Tensor& weight) {
  GraphBuilder g("m");
  g.add_output("y", g.add_initializer("w", weight));
  return g.finish();
}

Model filled(std::uint8_t byte) { return model_of(Tensor::of(std::vector(4000, byte), {40, 100})); }

Tensor weight_of(const Model& model) { return *model.data().tensors.begin(); }

TEST_CASE("a save never changes a file that the loaded model still needs") {
  const ScratchFolder folder;
  filled(1).save(folder / "m.onnx", external);
  filled(2).save(folder / "other.onnx", {.external_data = "other.data"});
  fs::copy_file(folder / "m.onnx", folder / "copy.onnx");
  fs::create_hard_link(folder / "m.onnx", folder / "linked.onnx");
  const auto before = folder.files();

  for (const char* name : {"copy.onnx", "linked.onnx"}) {
    const Model loaded = load(folder / name);
    const Tensor joined =
        Tensor::concat({weight_of(load(folder / "other.onnx")), weight_of(loaded).transpose().transpose()}, 1);
    for (const Model& model : {loaded, infer(loaded), model_of(joined.slice(0, 0, 30).cast(DataType::Float))}) {
      CHECK_REFUSED(model.save(folder / "m.onnx", external), Io, name);
      CHECK_REFUSED(model.save(folder / "new.onnx", external), Io, "does not replace");
      CHECK_REFUSED(model.save(folder / "m.data"), Io, "does not replace");
      CHECK_REFUSED(model.save(folder / "new.onnx", {.external_data = name}), Io, "the model that was loaded");
    }
  }
  CHECK((folder.files() == before));
}

TEST_CASE("a source that is named like a temporary file is not cleared away") {
  const ScratchFolder folder;
  filled(1).save(folder / "a.onnx.onnxdet.previous", {.external_data = "b.onnx.onnxdet-data.partial"});
  const auto before = folder.files();
  const Model loaded = load(folder / "a.onnx.onnxdet.previous");
  CHECK_REFUSED(loaded.save(folder / "a.onnx"), Io, "leftover");
  CHECK_REFUSED(loaded.save(folder / "b.onnx", external), Io, "leftover");
  CHECK((folder.files() == before));
}

TEST_CASE("a tensor made from several files outlives a save over any of them") {
  const ScratchFolder folder;
  std::vector<Tensor> parts;
  for (const char* name : {"m.onnx", "m.data"}) {
    parts.push_back(Tensor::from_file(DataType::UInt8, {40, 50}, folder.write(name, std::string(2000, name[2]))));
  }
  const Model model = model_of(Tensor::concat(parts, 1).transpose());
  const Digest before = model.digest();
  model.save(folder / "m.onnx", external);
  CHECK(model.digest() == before);
  CHECK(load(folder / "m.onnx").digest() == before);
  CHECK(data_files_of(model) == std::vector{folder / "m.data", folder / "m.onnx"});
}

TEST_CASE("the reading of external data is reported") {
  const ScratchFolder folder;
  filled(1).save(folder / "m.onnx", external);
  std::vector<std::uint64_t> reports;
  const auto progress = [&](std::uint64_t read, std::uint64_t total) { reports.insert(reports.end(), {read, total}); };
  const Model loaded = load(folder / "m.onnx", {.progress = progress});
  CHECK(reports.empty());
  CHECK(loaded.digest() == filled(1).digest());
  CHECK(reports == std::vector<std::uint64_t>{4000, 4000});
}

TEST_CASE("a folder of test data holds one run") {
  const ScratchFolder folder;
  for (const char* name :
       {"input_0.pb", "input_12.pb", "output_0.pb", "output_1.pb", "input_01.pb", "input_a.pb", "model.onnx"})
    folder.write(name, "old");
  auto files = folder.files();
  const Model model = filled(1);
  const Tensor broken = Tensor::on_demand(DataType::Float, {1}, []() -> Tensor { throw std::logic_error("broken"); });
  CHECK_THROWS_WITH(save_test_data(model, {.outputs = {{"y", broken}}}, folder.path()), "broken");
  CHECK((folder.files() == files));

  save_test_data(model, {.outputs = {{"y", weight_of(model)}}}, folder.path());
  CHECK(load_test_data(model, folder.path()).outputs.at("y") == weight_of(model));
  std::vector<std::string> names;
  for (const auto& file : folder.files()) names.push_back(file.first);
  CHECK(names == std::vector<std::string>{"input_01.pb", "input_a.pb", "model.onnx", "output_0.pb"});
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 4);
}

#ifndef _WIN32
const fs::perms group_readable = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;

TEST_CASE("threads can save one loaded model over its own files") {
  const ScratchFolder folder;
  filled(1).save(folder / "m.onnx", external);
  for (const char* name : {"m.onnx", "m.data"}) fs::permissions(folder / name, group_readable);
  const auto before = folder.files();
  const Model loaded =
      GENERATE(false, true) ? load(folder / "m.onnx") : deserialize(before.at("m.onnx"), folder.path());

  std::atomic<int> saved = 0;
  const auto save_often = [&] {
    for (int i = 0; i < 20; ++i)
      saved += testing::refusal([&] { loaded.save(folder / "m.onnx", external); }) == "accepted";
  };
  std::thread other(save_often);
  save_often();
  other.join();
  CHECK(saved == 40);
  CHECK((folder.files() == before));
  for (const char* name : {"m.onnx", "m.data"}) CHECK(fs::status(folder / name).permissions() == group_readable);
}

TEST_CASE("weights keep their permissions under another name") {
  const ScratchFolder folder;
  filled(1).save(folder / "m.onnx", external);
  fs::permissions(folder / "m.data", group_readable);
  const fs::perms of_model = fs::status(folder / "m.onnx").permissions();
  const Model loaded = load(folder / "m.onnx");

  loaded.save(folder / "inline.onnx");
  CHECK((fs::status(folder / "inline.onnx").permissions() & ~group_readable) == fs::perms::none);
  fs::permissions(folder.write("stale.data", ""), fs::perms::all);
  for (const char* name : {"new.data", "stale.data"}) {
    loaded.save(folder / "m.onnx", {.external_data = name});
    CHECK(fs::status(folder / name).permissions() == group_readable);
    CHECK(fs::status(folder / "m.onnx").permissions() == of_model);
  }
}

TEST_CASE("data may be a link into the folder of the real model file, and nowhere else") {
  const ScratchFolder folder;
  for (const char* name : {"blobs", "snapshot", "elsewhere"}) fs::create_directory(folder / name);
  filled(1).save(folder / "blobs/1", external);
  fs::rename(folder / "blobs/m.data", folder / "blobs/2");
  fs::create_symlink("../blobs/1", folder / "snapshot/m.onnx");
  fs::create_symlink("../blobs/2", folder / "snapshot/m.data");
  const Model loaded = load(folder / "snapshot/m.onnx");
  CHECK(loaded.digest() == filled(1).digest());
  CHECK_REFUSED(loaded.save(folder / "snapshot/new.onnx", external), Io, "does not replace");
  CHECK_REFUSED(loaded.save(folder / "blobs/new.onnx", {.external_data = "2"}), Io, "does not replace");

  fs::copy_file(folder / "blobs/1", folder / "snapshot/copy.onnx");
  CHECK_REFUSED(load(folder / "snapshot/copy.onnx"), InvalidModel, "symbolic link");
  fs::rename(folder / "blobs/2", folder / "elsewhere/2");
  fs::create_symlink("../elsewhere/2", folder / "blobs/2");
  CHECK_REFUSED(load(folder / "snapshot/m.onnx"), InvalidModel, "symbolic link");
}
#endif

}  // namespace saving_over_test
