// `onnxdet fingerprint`: a hash of what each model computes, or of its bytes.
#include <fstream>
#include <iostream>

#include "comparing.hpp"

namespace onnxdet::cli {
namespace {

Digest fingerprint_of_file(const std::string& path) {
  ProgressLine line("reading");
  return fingerprint_of(read_model(path, line), path);
}

Digest digest_of_file(const std::string& path) {
  try {
    if (is_standard_stream(path)) return stream_digest(standard_input());
    std::ifstream file(path, std::ios::binary);
    return stream_digest(file);
  } catch (const Error&) {
    throw Unusable("cannot read " + in_quotes(path));
  }
}

class FingerprintVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {{.name = "FILE", .target = &files_, .help = "The models; - is standard input", .required = true},
            {.name = "--bytes", .target = &bytes_, .help = "Hash the file's bytes instead"}};
  }

  Status run() override {
    Status status = Status::Fine;
    for (const std::string& path : files_) {
      try {
        const Digest hash = bytes_ ? digest_of_file(path) : fingerprint_of_file(path);
        const std::string name = escape_text(path);
        // As in sha256sum, a leading backslash says that the name is escaped.
        std::cout << (name == path ? "" : "\\") << hash << "  " << name << '\n';
      } catch (const Unusable& error) {
        std::cerr << "onnxdet: " << error.what() << '\n';
        status = Status::Unusable;
      }
    }
    return status;
  }

 private:
  std::vector<std::string> files_;
  bool bytes_ = false;
};

const Listed<FingerprintVerb> fingerprint_listing("fingerprint", "Print a hash of what each model computes");

}  // namespace
}  // namespace onnxdet::cli
