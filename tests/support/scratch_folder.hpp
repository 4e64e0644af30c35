// Files for tests.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <string_view>

namespace testing {

/// A new, empty folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder() {
    for (int number = 0; path_.empty() || !std::filesystem::create_directory(path_); ++number) {
      path_ = std::filesystem::temp_directory_path() / ("onnxdet-test-" + std::to_string(number));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  std::filesystem::path write(std::string_view name, std::string_view content) const {
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
  }

  /// The content of each file, by name.
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      if (!entry.is_regular_file()) continue;
      std::ostringstream content;
      content << std::ifstream(entry.path(), std::ios::binary).rdbuf();
      all[entry.path().filename().string()] = content.str();
    }
    return all;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace testing
