#include "terminal.hpp"

#include <csignal>
#include <iostream>
#include <onnxdet/converter.hpp>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace onnxdet::cli {
namespace {

#ifdef _WIN32
constexpr int stop_signals[] = {SIGINT, SIGTERM};
#else
constexpr int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
#endif

volatile std::sig_atomic_t pending_signal = 0;

void note_signal(int number) {
  pending_signal = number;
  std::signal(number, note_signal);  // Windows resets the handler each time.
}

}  // namespace

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::string in_quotes(std::string_view name) { return "'" + escape_text(name) + "'"; }

ProgressLine::~ProgressLine() {
  if (shown_ >= 0) std::cerr << "\r            \r";
}

void ProgressLine::show(std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t worth_showing = std::uint64_t{32} << 20U;
  if (!has_terminal_ || total < worth_showing) return;
  const auto percent = static_cast<int>(done / (total / 100));
  if (std::exchange(shown_, percent) != percent) std::cerr << '\r' << activity_ << ' ' << percent << "% ";
}

DeferredSignals::DeferredSignals() {
  for (const int number : stop_signals) {
    previous_.emplace_back(number, std::signal(number, note_signal));
    // One that was ignored, as under nohup, stays ignored.
    if (previous_.back().second == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

DeferredSignals::~DeferredSignals() {
  for (const auto& [number, handler] : previous_) std::signal(number, handler);
  if (any_came()) std::raise(pending_signal);
}

bool DeferredSignals::any_came() const { return pending_signal != 0; }

}  // namespace onnxdet::cli
