// The digests and fingerprints that every compiler, processor and mode of the library must give.
//
// A fingerprint here never changes. A digest changes only with a sharper or corrected shape. The
// exception is a simplified model, which a new rewrite may make smaller.
#include <clocale>
#include <iostream>
#include <thread>

#include "golden/expected.hpp"
#include "golden/programs.hpp"

namespace {

std::string table() {
  std::string lines = "\n";
  for (const golden::Program& program : golden::run_all()) {
    lines +=
        to_string(program.model.digest()) + ' ' + to_string(fingerprint(program.model)) + ' ' + program.name + '\n';
  }
  return lines;
}

/// No tolerance covers a NaN, also where the compiler is told that there are none.
bool diff_sees_nan() {
  using namespace onnxdet;
  const auto holding = [](std::uint64_t bits) {
    GraphBuilder g("g");
    g.add_output("y", g.constant(detail::tensor_from_bits(DataType::Float, {}, {&bits, 1})));
    return g.finish();
  };
  return !diff(holding(0), holding(0x7FC00000), {.tolerance = 1}).empty();
}

}  // namespace

int main() {
  if (const char* locale = std::setlocale(LC_ALL, ""))
    std::cout << "locale " << locale << ", decimal point " << std::localeconv()->decimal_point << '\n';
  if (!diff_sees_nan()) {
    std::cout << "diff tolerated a NaN\n";
    return 1;
  }
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)  // There are no threads.
  const std::string other = table();
  const std::string own = table();
#else
  std::string other;
  std::thread thread([&] { other = table(); });
  const std::string own = table();
  thread.join();
#endif
  if (own == golden::expected && other == golden::expected) return 0;
  std::cout << "expected:" << golden::expected << "got:" << (own != golden::expected ? own : other);
  return 1;
}
