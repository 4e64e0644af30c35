#include "onnxdet/io/save.hpp"

#include <thread>

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/io/external_data.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace save_test {

using namespace onnxdet;
using Catch::Contains;
using testing::ScratchFolder;
using Files = std::map<std::string, std::string>;
namespace fs = std::filesystem;

const SaveOptions external{.external_data = "m.data"};

Model model_of(const std::vector<Tensor>& tensors, std::string_view name = "m") {
  GraphBuilder g(name);
  for (std::size_t i = 0; i < tensors.size(); ++i)
    g.add_output("y" + std::to_string(i), g.add_initializer("w", tensors[i]));
  return g.finish();
}

Tensor filled(std::size_t size, char byte) { return Tensor::of(std::vector(size, static_cast<std::uint8_t>(byte))); }

/// Both its files differ from those of another version.
Model version(char mark) { return model_of({filled(70'000, mark), filled(2000, mark)}, std::string(1, mark)); }

Files files_of(const Model& model, const SaveOptions& options) {
  const ScratchFolder folder;
  model.save(folder / "m.onnx", options);
  return folder.files();
}

/// What a kill at this moment would leave: no model or a whole one with its own data, and the old files somewhere.
void check_is_safe(Files now, const Files& before, const Files& after) {
  Files named;
  for (const auto& file : after) {
    if (now.contains(file.first)) named.insert(*now.find(file.first));
  }
  if (named.contains("m.onnx")) {
    CHECK((named == before || named == after));
    return;
  }
  if (named.contains("m.data")) {
    CHECK((named["m.data"] == after.at("m.data") || named["m.data"] == before.at("m.data")));
  }
  for (const auto& [name, content] : before) {
    const char* kept = name == "m.onnx" ? "m.onnx.onnxdet.previous" : "m.onnx.onnxdet-data.previous";
    CHECK((now[kept] == content || now[name] == content));
  }
}

TEST_CASE("a failure or a kill at any step of a save loses nothing") {
  const SaveOptions options = GENERATE(SaveOptions{}, external);
  const bool replaces = GENERATE(false, true);
  const bool failure_lasts = GENERATE(false, true);
  const Model model = version('b');
  const Files before = replaces ? files_of(version('a'), options) : Files{};
  const Files after = files_of(model, options);

  int failed_saves = 0;
  for (int failing = 0, steps = 1; failing <= steps; ++failing) {
    CAPTURE(options.external_data, replaces, failure_lasts, failing);
    const ScratchFolder folder;
    for (const auto& [name, content] : before) folder.write(name, content);
    steps = 0;
    const auto observer = [&](std::string_view) {
      check_is_safe(folder.files(), before, after);
      const int step = steps++;
      if (step == failing || (failure_lasts && step > failing)) throw Error(ErrorCode::Io, "injected");
    };
    try {
      detail::save_model(model.data(), folder / "m.onnx", options, observer);
      for (const auto& [name, content] : after) CHECK((folder.files()[name] == content));
      if (failing >= steps) CHECK((folder.files() == after));
    } catch (const Error& error) {
      ++failed_saves;
      CHECK_THAT(error.what(), Contains("injected"));
      check_is_safe(folder.files(), before, after);
      if (!failure_lasts) CHECK((folder.files() == before));
      if (replaces && !exists(folder / "m.onnx")) CHECK_THAT(error.what(), Contains("m.onnx.onnxdet.previous"));
    }
  }
  CHECK(failed_saves >= (options.external_data.empty() ? 4 : 10));
}

TEST_CASE("data is aligned and in order, and progress runs from nothing to all") {
  const ScratchFolder folder;
  const std::size_t large = 9 << 20;
  std::vector<std::uint64_t> reports;
  std::uint64_t total = 0;
  const auto progress = [&](std::uint64_t written, std::uint64_t all) {
    reports.push_back(written);
    total = all;
  };
  const std::string bytes(large, 'd');
  model_of({filled(1024, 'a'), filled(1023, 'b'), filled(5000, 'c'),
            Tensor::from_bytes(DataType::UInt8, {large}, std::as_bytes(std::span(bytes)))})
      .save(folder / "m.onnx", {.external_data = "m.data", .progress = progress});

  std::string expected(65536, '\0');
  expected.replace(0, 1024, 1024, 'a').replace(4096, 5000, 5000, 'c') += bytes;
  Files files = folder.files();
  CHECK((files["m.data"] == expected));
  CHECK(total == expected.size() + files["m.onnx"].size());
  CHECK(reports == std::vector<std::uint64_t>{0, 8 << 20, total});
}

TEST_CASE("a callback that throws keeps the old files") {
  const ScratchFolder folder;
  version('a').save(folder / "m.onnx", external);
  const Files before = folder.files();
  const auto cancel = [](std::uint64_t written, std::uint64_t total) {
    if (written == total) throw std::logic_error("cancelled");
  };
  CHECK_THROWS_WITH(version('b').save(folder / "m.onnx", {.external_data = "m.data", .progress = cancel}), "cancelled");
  const Tensor broken = Tensor::on_demand(DataType::Float, {999}, []() -> Tensor { throw std::logic_error("broken"); });
  CHECK_THROWS_WITH(model_of({broken}).save(folder / "m.onnx", external), "broken");
  CHECK((folder.files() == before));
}

TEST_CASE("more than 2 GiB inline is refused before anything is read or written") {
  const ScratchFolder folder;
  const Tensor huge = Tensor::on_demand(DataType::Float, {1 << 29}, []() -> Tensor { throw std::logic_error("read"); });
  const auto no_step = [](std::string_view step) { FAIL(step); };
  CHECK_THROWS_WITH(detail::save_model(model_of({huge}).data(), folder / "m.onnx", {}, no_step),
                    Contains("external data"));
  CHECK(folder.files().empty());
}

TEST_CASE("saving again from another working directory gives the same files") {
  const ScratchFolder folder;
  const Model model = version('a');
  model.save(folder / "m.onnx", external);
  const Files first = folder.files();
  const fs::path home = fs::current_path();
  fs::current_path(folder.path());
  CHECK_NOTHROW(model.save("m.onnx", external));
  fs::current_path(folder.path().parent_path());
  CHECK_NOTHROW(model.save(folder.path().filename() / "m.onnx", external));
  fs::current_path(home);
  CHECK((folder.files() == first));
}

TEST_CASE("a model can be saved over the file that its tensors read, again and again") {
  const ScratchFolder folder;
  const fs::path data = folder.write("m.data", std::string(2000, 'x') + std::string(2000, 'y'));
  const Tensor second = Tensor::from_file(DataType::UInt8, {2000}, data, 2000);
  const Model model = model_of({second, Tensor::from_file(DataType::UInt8, {2000}, data).cast(DataType::Int16)});
  const Files expected = files_of(model, external);
  for (int i = 0; i < 2; ++i) {
    model.save(folder / "m.onnx", external);
    CHECK((folder.files() == expected));
    CHECK(second == filled(2000, 'y'));
  }
}

TEST_CASE("saves to one path from two threads leave one whole pair") {
  const ScratchFolder folder;
  const auto save_often = [&](char mark) {
    for (int i = 0; i < 10; ++i) version(mark).save(folder / "m.onnx", external);
  };
  std::thread other(save_often, 'a');
  save_often('b');
  other.join();
  CHECK((folder.files() == files_of(version('a'), external) || folder.files() == files_of(version('b'), external)));
}

TEST_CASE("a save is refused if another model reads a file that it would replace") {
  const ScratchFolder folder;
  fs::create_directory(folder / "sub");
  const std::string location = GENERATE("m.data", "sub/m.data");
  const SaveOptions options{.external_data = location};
  version('a').save(folder / "m.onnx", options);
  fs::copy_file(folder / "m.onnx", folder / "m.onnx.bak");
  const Files before = folder.files();
  const char* reason = "m.onnx.bak' keeps its weights there";
  CHECK_THROWS_WITH(version('b').save(folder / "m.onnx", options), Contains(reason));
  CHECK_THROWS_WITH(version('b').save(folder / "m.onnx", {.external_data = "./" + location}), Contains(reason));
  CHECK_THROWS_WITH(version('b').save(folder / "new.onnx", options), Contains("keeps its weights there"));
  CHECK_THROWS_WITH(version('b').save(folder / "new.onnx", {.external_data = "m.onnx"}), Contains("it is a model"));
  if (location == "m.data")
    CHECK_THROWS_WITH(version('b').save(folder / "m.data"), Contains("keeps its weights there"));
  CHECK((folder.files() == before));

  // A model that has lost its data fails to load, and must not come to load another's.
  fs::remove(folder / location);
  CHECK_THROWS_WITH(version('b').save(folder / "m.onnx", options), Contains(reason));
  fs::remove(folder / "m.onnx.bak");
  CHECK_NOTHROW(version('b').save(folder / "m.onnx", options));
}

TEST_CASE("a copy that is made during a save keeps its weights") {
  const ScratchFolder folder;
  version('a').save(folder / "m.onnx", external);
  Files expected = folder.files();
  expected["copy"] = expected["m.onnx"];
  const auto copy = [&](std::uint64_t, std::uint64_t) { folder.write("copy", expected["copy"]); };
  CHECK_THROWS_WITH(version('b').save(folder / "m.onnx", {.external_data = "m.data", .progress = copy}),
                    Contains("copy' keeps its weights there"));
  CHECK((folder.files() == expected));
}

TEST_CASE("a file that only resembles a model does not stop a save") {
  const ScratchFolder folder;
  const std::string model = files_of(version('a'), external).at("m.onnx");
  for (std::size_t size = 0; size < model.find("m.data") + 10; ++size)
    folder.write("cut" + std::to_string(size), model.substr(0, size));
  for (int byte = 0; byte < 256; ++byte)
    folder.write("filled" + std::to_string(byte), std::string(30'000, static_cast<char>(byte)));
  folder.write("notes.txt", "location m.data");
  version('b').save(folder / "m.onnx", external);
  CHECK((folder.files().at("m.data") == files_of(version('b'), external).at("m.data")));
}

TEST_CASE("a place that cannot be saved to is refused by its cause") {
  const ScratchFolder folder;
  const Model model = version('a');
  const auto save_data_to = [&](const char* location) { model.save(folder / "m.onnx", {.external_data = location}); };
  fs::create_directory(folder / "sub");
  CHECK_THROWS_WITH(model.save(folder / "missing/m.onnx"), Contains("folder does not exist"));
  CHECK_THROWS_WITH(model.save(folder / "sub"), Contains("is a folder"));
  CHECK_THROWS_WITH(save_data_to("missing/m.data"), Contains("folder does not exist"));
  CHECK_THROWS_WITH(save_data_to("sub"), Contains("is a folder"));
  CHECK_THROWS_WITH(save_data_to((folder / "m.data").string().c_str()), Contains("absolute"));
  CHECK_THROWS_WITH(save_data_to("sub/../m.data"), Contains("'..'"));
  CHECK_THROWS_WITH(save_data_to("m..data"), Contains("'..'"));
  CHECK_THROWS_WITH(save_data_to("./m.onnx"), Contains("own file"));
  CHECK(folder.files().empty());
  save_data_to("sub/m.data");
  CHECK(exists(folder / "sub/m.data"));
}

TEST_CASE("external data is checked when it is loaded, and read later") {
  const ScratchFolder folder;
  fs::create_directory(folder / "model");
  folder.write("outside", "0123456789");
  folder.write("model/d", "0123456789");
  detail::ExternalData files(folder / "model");
  const auto tensor = [&](const std::vector<MetadataEntry>& entries) {
    return files.tensor("w", DataType::UInt8, {2}, entries);
  };

  const Tensor loaded = tensor({{"location", "d"}, {"offset", "8"}, {"length", "2"}});
  CHECK_THROWS_WITH(tensor({}), Contains("tensor 'w'") && Contains("empty"));
  CHECK_THROWS_WITH(tensor({{"location", (folder / "outside").string()}}), Contains("absolute"));
  CHECK_THROWS_WITH(tensor({{"location", "../outside"}}), Contains("leaves the model's folder"));
  CHECK_THROWS_WITH(tensor({{"location", "sub/../../model/d"}}), Contains("leaves the model's folder"));
  CHECK(tensor({{"location", "sub/../d"}, {"offset", "8"}, {"length", "0"}, {"prepacked_0", "MatMul|0;8"}}) == loaded);
  CHECK_THROWS_WITH(tensor({{"location", "gone"}}), Contains("gone") && Contains("No such file"));
  CHECK_THROWS_WITH(tensor({{"location", "d"}, {"offset", "9"}}), Contains("past the end"));
  CHECK_THROWS_WITH(tensor({{"location", "d"}, {"offset", "-1"}}), Contains("not a number"));
  CHECK_THROWS_WITH(tensor({{"location", "d"}, {"length", "3"}}), Contains("takes 2 bytes, but its length is 3"));
  CHECK_THROWS_WITH(tensor({{"location", "d"}, {"codec", "zip"}}), Contains("'codec' is unknown"));
  CHECK_THROWS_WITH(model_of({loaded}).save(folder / "model/other.onnx", {.external_data = "d"}),
                    Contains("data of the model that was loaded"));
#ifndef _WIN32
  fs::create_symlink("../outside", folder / "model/link");
  CHECK_THROWS_WITH(tensor({{"location", "link"}}), Contains("symbolic link"));
  CHECK_THROWS_WITH(tensor({{"location", "missing/../link"}}), Contains("symbolic link"));
#endif
  fs::remove(folder / "model/d");
  CHECK(loaded == Tensor::of<std::uint8_t>({'8', '9'}));
}

#ifndef _WIN32
TEST_CASE("a save keeps permissions and links") {
  const ScratchFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("m.onnx", "old"), owner_only);
  fs::create_symlink("m.onnx", folder / "link");
  version('a').save(folder / "link");
  CHECK(is_symlink(folder / "link"));
  CHECK((folder.files()["m.onnx"] == version('a').serialize()));
  CHECK(fs::status(folder / "m.onnx").permissions() == owner_only);
}

TEST_CASE("the next save removes what a kill at any step left, and no file of the user's") {
  const SaveOptions next = GENERATE(SaveOptions{}, external, SaveOptions{.external_data = "other.data"});
  const Files users{
      {"m.onnx.previous", "1"}, {"m.onnx.partial", "2"}, {"m.data.previous", "3"}, {"m.data.partial1", "4"}};
  const ScratchFolder folder;
  version('a').save(folder / "m.onnx", external);
  std::vector<Files> moments;
  detail::save_model(version('b').data(), folder / "m.onnx", external,
                     [&](std::string_view) { moments.push_back(folder.files()); });
  REQUIRE(moments.back().contains("m.onnx.onnxdet-data.previous"));

  Files expected = files_of(version('c'), next);
  expected.insert(users.begin(), users.end());
  for (const Files& moment : moments) {
    const ScratchFolder killed;
    for (const Files* files : {&moment, &users}) {
      for (const auto& [name, content] : *files) killed.write(name, content);
    }
    version('c').save(killed / "m.onnx", next);
    Files after = killed.files();
    if (!expected.contains("m.data")) after.erase("m.data");
    CHECK((after == expected));
  }
}

TEST_CASE("no file is more open than the checkpoint that it comes from, even while it is written") {
  const ScratchFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("checkpoint", std::string(2000, 'x')), owner_only);
  const auto check_all = [&](std::string_view) {
    for (const auto& entry : fs::directory_iterator(folder.path())) CHECK(entry.status().permissions() == owner_only);
  };
  const Model model =
      model_of({Tensor::from_file(DataType::UInt8, {2000}, folder / "checkpoint").cast(DataType::Int16)});
  detail::save_model(model.data(), folder / "m.onnx", external, check_all);
  check_all("");
}
#endif

}  // namespace save_test
