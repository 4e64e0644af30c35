// What the command shows to a person, and how it lets them stop it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace onnxdet::cli {

bool is_terminal(std::FILE* stream);

/// A name for a message: in single quotes, and unable to steer a terminal.
std::string in_quotes(std::string_view name);

/// A percentage on standard error if that is a terminal and the work is long. It is wiped when this object ends.
class ProgressLine {
 public:
  explicit ProgressLine(const char* activity) : activity_(activity) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::uint64_t done, std::uint64_t total);

 private:
  const char* activity_;
  bool has_terminal_ = is_terminal(stderr);
  int shown_ = -1;
};

/// Holds back Ctrl-C, SIGTERM and SIGHUP while it lives, so that a save can remove its temporary files. When it ends,
/// a signal that came meanwhile ends the process as it would have.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  bool any_came() const;

 private:
  std::vector<std::pair<int, void (*)(int)>> previous_;
};

}  // namespace onnxdet::cli
