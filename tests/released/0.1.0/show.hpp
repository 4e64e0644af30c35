// The program prints each expression with its result, and the test compares that with what the release printed.
#pragma once

#include <iostream>

#define SHOW(...) (std::cout << #__VA_ARGS__ " = " << (__VA_ARGS__) << '\n')

#define SHOW_EACH(...)                                             \
  do {                                                             \
    std::cout << #__VA_ARGS__ " =";                                \
    for (const auto& item : __VA_ARGS__) std::cout << ' ' << item; \
    std::cout << '\n';                                             \
  } while (false)

#define SHOW_REFUSAL(...)                                           \
  do {                                                              \
    try {                                                           \
      static_cast<void>(__VA_ARGS__);                               \
      std::cout << #__VA_ARGS__ " is accepted\n";                   \
    } catch (const onnxdet::Error& error) {                         \
      std::cout << #__VA_ARGS__ " throws " << error.code() << '\n'; \
    }                                                               \
  } while (false)
