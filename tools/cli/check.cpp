// `onnxdet check`: every error of a model.
#include <algorithm>
#include <iostream>

#include "files.hpp"
#include "findings.hpp"
#include "json.hpp"
#include "target.hpp"

namespace onnxdet::cli {
namespace {

Status report_as_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  bool passes = true;
  for (const Finding& finding : findings) {
    passes = passes && finding.severity != Severity::Error;
    list.push_back({{"severity", finding.severity == Severity::Error ? "error" : "warning"},
                    {"code", finding.id},
                    {"node", finding.node},
                    {"value", finding.value},
                    {"where", finding.where},
                    {"message", finding.message}});
  }
  print({{"passes", passes}, {"findings", std::move(list)}});
  return passes ? Status::Fine : Status::Found;
}

class CheckVerb final : public Verb {
 public:
  Arguments arguments() override {
    return {{.name = "FILE", .target = &file_, .help = "The model to check; - is standard input", .required = true},
            target_argument(target_, "Judge as this runtime would, such as onnxruntime-1.26; onnx is any runtime"),
            {.name = "--ignore",
             .target = &ignored_,
             .help = "Leave out the findings of this code, as it stands in brackets: int64-order",
             .comma_separated = true},
            {.name = "--all", .target = &lists_all_, .help = "List equal findings one by one"},
            json_argument(json_)};
  }

  Status run() override {
    const Target target = chosen_target(target_);
    std::vector<Finding> findings = check(read_model(file_), target, onnxruntime_operators());
    std::erase_if(findings, [&](const Finding& finding) { return std::ranges::count(ignored_, finding.id) > 0; });
    return json_ ? report_as_json(findings) : report(findings, std::cout, !lists_all_);
  }

 private:
  std::string file_;
  std::string target_;
  std::vector<std::string> ignored_;
  bool lists_all_ = false;
  bool json_ = false;
};

const Listed<CheckVerb> check_listing("check", "List every error of a model");

}  // namespace
}  // namespace onnxdet::cli
