// The verbs that compare and show models.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "files.hpp"
#include "onnxdet/inspect/diff.hpp"
#include "onnxdet/inspect/draw.hpp"
#include "onnxdet/inspect/fingerprint.hpp"
#include "onnxdet/inspect/print.hpp"
#include "onnxdet/transform/canonicalize.hpp"
#include "verbs.hpp"

namespace onnxdet::cli {
namespace {

/// A model that has no fingerprint is neither equal to another nor different from it.
Digest fingerprint_of(const Model& model, const std::string& path) {
  try {
    return fingerprint(model);
  } catch (const Error& error) {
    throw Unusable(detail::text({detail::quote(path), ": ", error.what()}));
  }
}

Digest digest_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  detail::Hasher hasher;
  std::array<char, 1U << 16U> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0)
    hasher.update({buffer.data(), static_cast<std::size_t>(file.gcount())});
  if (!file.eof() || file.bad()) throw Unusable(detail::text({"cannot read ", detail::quote(path)}));
  return hasher.digest();
}

/// Calls `compare` on two files, and blames a fault on the one that has it.
template <class Compare>
auto on_files(const std::string& first_path, const std::string& second_path, Compare compare) {
  const Model first = read_model_with_progress(first_path);
  const Model second = read_model_with_progress(second_path);
  try {
    return compare(first, second);
  } catch (const Error& error) {
    fingerprint_of(first, first_path);
    fingerprint_of(second, second_path);
    throw Unusable(error.what());
  }
}

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_terminal(stdout) && (refusal == nullptr || *refusal == '\0');
}

void print_lines(const std::vector<Difference>& differences) {
  const bool colour = wants_colour();
  for (const Difference& difference : differences) {
    const DifferenceKind kind = difference.kind;
    const bool added = kind == DifferenceKind::NodeAdded || kind == DifferenceKind::FunctionAdded;
    const bool removed = kind == DifferenceKind::NodeRemoved || kind == DifferenceKind::FunctionRemoved;
    if (colour) std::cout << (added ? "\x1b[32m" : removed ? "\x1b[31m" : "\x1b[33m");
    std::cout << (added ? "+ " : removed ? "- " : "~ ") << difference << (colour ? "\x1b[0m\n" : "\n");
  }
}

void print_json(const std::vector<Difference>& differences) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Difference& difference : differences) {
    list.push_back({{"kind", to_string(difference.kind)},
                    {"message", difference.message},
                    {"location", difference.location},
                    {"node", difference.node},
                    {"subject", difference.subject},
                    {"before", difference.before},
                    {"after", difference.after},
                    {"differing_elements", difference.differing_elements},
                    {"largest_difference", difference.largest_difference}});
  }
  const Json report = {{"equal", differences.empty()}, {"differences", std::move(list)}};
  std::cout << report.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace

Status run(const FingerprintOptions& options) {
  Status status = Status::Fine;
  for (const std::string& path : options.files) {
    try {
      const Digest hash = options.bytes ? digest_of_file(path) : fingerprint_of(read_model_with_progress(path), path);
      std::string name;
      detail::append_escaped(name, path, '\\');
      // As in sha256sum, a leading backslash says that the name is escaped.
      std::cout << (name == path ? "" : "\\") << hash << "  " << name << '\n';
    } catch (const Unusable& error) {
      std::cerr << "onnxdet: " << error.what() << '\n';
      status = Status::Unusable;
    }
  }
  return status;
}

Status run(const CompareOptions& options) {
  const std::vector<Difference> differences =
      on_files(options.first, options.second, [&](const Model& a, const Model& b) { return diff(a, b, options.diff); });
  options.json ? print_json(differences) : print_lines(differences);
  return differences.empty() ? Status::Fine : Status::Found;
}

Status run(const CanonicalizeOptions& options) {
  const CanonicalizeResult canonical = canonicalize(read_model(options.input));
  write_model_inline(canonical.model, options.output);
  for (const std::string& loss : canonical.dropped) std::cout << "dropped " << loss << '\n';
  for (const std::string& fact : canonical.kept) std::cout << "kept " << fact << ", which cannot be inferred\n";
  return Status::Fine;
}

Status run(const PrintOptions& options) {
  const Model model = read_model(options.file);
  std::cout << to_text(options.canonical ? canonicalize(model).model : model, {.full_tensors = options.full});
  return Status::Fine;
}

Status run(const DrawOptions& options) {
  if (options.second.empty()) {
    std::cout << to_dot(read_model(options.first));
  } else {
    std::cout << on_files(options.first, options.second,
                          [&](const Model& a, const Model& b) { return to_dot(a, b, options.diff); });
  }
  return Status::Fine;
}

}  // namespace onnxdet::cli
