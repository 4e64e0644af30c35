// `onnxdet join`: one model of two.
#include <onnxdet/edit.hpp>
#include <onnxdet/load.hpp>

#include "assignment.hpp"
#include "files.hpp"

namespace onnxdet::cli {
namespace {

class JoinVerb final : public Verb {
 public:
  Arguments arguments() override {
    return output_.with_options(
        {{.name = "A", .target = &first_, .help = "The model that runs first", .required = true},
         {.name = "B", .target = &second_, .help = "The model that reads its results", .required = true},
         output_.argument(),
         {.name = "--connect",
          .target = &connections_,
          .help = "OUTPUT=INPUT: feed an input of B with an output or input of A",
          .required = true}});
  }

  Status run() override {
    std::vector<Connection> connections;
    for (const std::string& text : connections_) {
      const Assignment given("--connect", text, "OUTPUT=INPUT");
      connections.push_back({given.name, given.value});
    }
    const Input first(first_);
    const Input second(second_);
    const Model joined = join(first.model, second.model, connections, {.operators = onnxruntime_operators()});
    write_model(joined, data_files_of(second.model).empty() ? first : second, output_);
    return Status::Fine;
  }

 private:
  std::string first_;
  std::string second_;
  Output output_;
  std::vector<std::string> connections_;
};

const Listed<JoinVerb> join_listing("join", "Make one model of two, of which the second reads the first's outputs");

}  // namespace
}  // namespace onnxdet::cli
