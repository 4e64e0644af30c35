// <onnxdet/names/name_generator.hpp> on its own.
#include <onnxdet/names/name_generator.hpp>
#include <string>
#include <utility>
#include <vector>

#include "show.hpp"

void show_names() {
  onnxdet::NameGenerator first;
  onnxdet::NameGenerator names = std::move(first);
  names.reserve("t");
  names.reserve({"t_0", "u"});
  names.reserve(std::vector<std::string>{"t_1"});
  SHOW(names.create("t"));
  SHOW(names.contains("u"));
  onnxdet::ScopeGuard scope = names.scope("layer");
  SHOW(names.create("t"));
  scope.close();
  scope = names.scope("layer");
  SHOW(names.scope_path());
  const auto again = names.resume_scope("layer");
  SHOW(names.create("t"));
  const auto second = scope.resume();
  SHOW(names.scope_path());
  names = onnxdet::NameGenerator(7);
  SHOW(names.create("t"));
}
