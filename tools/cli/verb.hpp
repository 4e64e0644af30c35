// What a verb of the `onnxdet` command is made of.
//
// A verb is one file, with a subclass of `Verb` and a `Listed` object that names it; check.cpp is the shortest. Like
// any user's program it sees only the library's umbrella headers. CLI11 is slow to compile, so it stays behind
// `Arguments`.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace onnxdet::cli {

/// The exit status.
enum class Status {
  Fine = 0,
  Found = 1,     ///< Errors or differences. An `Error` that leaves a verb gives this, unless it is about a file.
  Unusable = 2,  ///< A file that cannot be read or written, or wrong usage.
};

/// Ends the command with `Status::Unusable`.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A `name` such as "FILE" is positional, and one such as "--opset" is an option. An option with a list as its target
/// can be repeated, and one with a bool is a flag.
struct Argument {
  const char* name;
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::vector<std::string>*> target;
  const char* help;
  bool required = false;
  bool comma_separated = false;
  bool shows_default = false;
  std::pair<int, int> range{};  ///< Of an int, unless both are 0.
  bool may_be_empty = false;    ///< Of a string.
};
using Arguments = std::vector<Argument>;

inline Argument json_argument(bool& wants_json) {
  return {.name = "--json", .target = &wants_json, .help = "Print JSON"};
}

inline Argument input_argument(std::string& path) {
  return {.name = "IN", .target = &path, .help = "The model to read; - is standard input", .required = true};
}

/// Where and how a verb writes its model.
struct Output {
  std::string path;
  std::string external_data;
  bool is_inline = false;

  Argument argument() {
    return {.name = "OUT,-o",
            .target = &path,
            .help = "Where to write the result; it may be IN, and - is standard output",
            .required = true};
  }
  /// The verb's own arguments, and then the options of every verb that writes a model.
  Arguments with_options(Arguments all) {
    all.push_back(
        {.name = "--external-data", .target = &external_data, .help = "NAME: put the weights in this file beside OUT"});
    all.push_back({.name = "--inline-data", .target = &is_inline, .help = "Put the weights in OUT itself"});
    return all;
  }
};

class Verb {
 public:
  virtual ~Verb() = default;

  /// Their targets are filled before `run`.
  virtual Arguments arguments() = 0;
  virtual Status run() = 0;

  /// The names of the arguments that the user gave. Filled before `run`.
  std::set<std::string> given;
};

/// An entry in the command's list of verbs. Each is a constant at namespace scope, which links itself in.
struct Listing {
  using Factory = std::unique_ptr<Verb> (*)();

  Listing(const char* verb_name, const char* verb_summary, Factory factory) noexcept
      : name(verb_name), summary(verb_summary), make(factory), next(std::exchange(first, this)) {}

  static inline const Listing* first = nullptr;

  const char* name;
  const char* summary;
  Factory make;
  const Listing* next;
};

template <class V>
struct Listed : Listing {
  Listed(const char* verb_name, const char* verb_summary) noexcept
      : Listing(verb_name, verb_summary, []() -> std::unique_ptr<Verb> { return std::make_unique<V>(); }) {}
};

/// The whole command. It returns the exit status.
int run_command(int argc, char** argv);

}  // namespace onnxdet::cli
