// What the `onnxdet` command can do. Each verb has its options here, its work in a file of its own, and its spelling
// in main.cpp.
//
// An `Error` that leaves a verb is a fault of the model, and gives `Status::Found`.
#pragma once

#include <string>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/inspect/diff.hpp"

namespace onnxdet::cli {

/// The exit status.
enum class Status {
  Fine = 0,
  Found = 1,     ///< Faults or differences.
  Unusable = 2,  ///< A file that cannot be read or written, or wrong usage.
};

struct CheckOptions {
  std::string file;
};
Status run(const CheckOptions& options);

struct ConvertOptions {
  std::string input;
  std::string output;
  int opset = 0;
  std::string domain;
};
Status run(const ConvertOptions& options);

struct InferOptions {
  std::string input;
  std::string output;
};
Status run(const InferOptions& options);

struct InlineVerbOptions {
  std::string input;
  std::string output;
  std::vector<std::string> only;
  std::vector<std::string> except;
  std::uint64_t node_limit = limits::inlined_nodes;
};
Status run(const InlineVerbOptions& options);

struct FingerprintOptions {
  std::vector<std::string> files;
  bool bytes = false;
};
Status run(const FingerprintOptions& options);

struct CompareOptions {
  std::string first;
  std::string second;
  DiffOptions diff;
  bool json = false;
};
Status run(const CompareOptions& options);

struct CanonicalizeOptions {
  std::string input;
  std::string output;
};
Status run(const CanonicalizeOptions& options);

struct PrintOptions {
  std::string file;
  bool full = false;
  bool canonical = false;
};
Status run(const PrintOptions& options);

struct DrawOptions {
  std::string first;
  std::string second;
  DiffOptions diff;
};
Status run(const DrawOptions& options);

}  // namespace onnxdet::cli
