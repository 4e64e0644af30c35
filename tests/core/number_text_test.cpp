// The library writes floats itself, and must give the text of std::to_chars.
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "onnxdet/core/number.hpp"
#include "support/catch.hpp"

namespace {

using onnxdet::detail::bits_of;

template <class... Arguments>
std::string standard_text(Arguments... arguments) {
  char text[64];
  return {text, std::to_chars(text, text + sizeof text, arguments...).ptr};
}

/// Returns bit patterns: both ends of every binade, short decimals at every scale with their neighbours, numbers with
/// few bits, whose digits end in a tie, and random ones.
template <class Float, class Bits>
std::vector<Bits> sample(unsigned mantissa_bits) {
  std::vector<Bits> all;
  const auto add_with_neighbours = [&](std::uint64_t bits) {
    for (std::uint64_t near = bits - 2; near != bits + 3; ++near) all.push_back(static_cast<Bits>(near));
  };
  for (Bits field = 0; field >> (8 * sizeof(Bits) - mantissa_bits) == 0; ++field) {
    add_with_neighbours(field << mantissa_bits);
  }
  for (int exponent = -325; exponent <= 308; ++exponent) {
    for (const char* digits : {"1e", "5e", "12e", "9995e", "9999995e"}) {
      const std::string text = digits + std::to_string(exponent);
      add_with_neighbours(sizeof(Float) == 4 ? bits_of(std::strtof(text.c_str(), nullptr))
                                             : bits_of(std::strtod(text.c_str(), nullptr)));
    }
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 10'000; ++i) {
    all.push_back(static_cast<Bits>(random()));
    const auto whole = static_cast<Float>(random() >> (i % 64));
    const auto power_of_two = static_cast<Float>(1U << (random() % 20));
    all.push_back(std::bit_cast<Bits>(whole * power_of_two));
    all.push_back(std::bit_cast<Bits>(whole / power_of_two));
  }
  return all;
}

template <class Float, class Bits>
void require_shortest_text(unsigned mantissa_bits) {
  for (const Bits bits : sample<Float, Bits>(mantissa_bits)) {
    std::string text = "before ";
    onnxdet::detail::append_shortest(text, onnxdet::data_type_of<Float>, bits);
    const std::string expected = "before " + standard_text(std::bit_cast<Float>(bits));
    if (text != expected) FAIL("the bits " << bits << " gave " << text << ", not " << expected);
  }
}

}  // namespace

TEST_CASE("a float has the shortest text that reads back") { require_shortest_text<float, std::uint32_t>(23); }

TEST_CASE("a double has the shortest text that reads back") { require_shortest_text<double, std::uint64_t>(52); }

TEST_CASE("a double is rounded to a precision as printf rounds it") {
  for (const std::uint64_t bits : sample<double, std::uint64_t>(52)) {
    for (const int precision : {1, 3, 6, 17}) {
      const auto value = std::bit_cast<double>(bits);
      const std::string text = onnxdet::detail::rounded_text(value, precision);
      const std::string expected = standard_text(value, std::chars_format::general, precision);
      if (text != expected) FAIL("the bits " << bits << " gave " << text << ", not " << expected);
    }
  }
}
