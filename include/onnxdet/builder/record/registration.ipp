#pragma once

#include "onnxdet/builder/record/registration.hpp"
#include "onnxdet/schema/registry.hpp"

namespace onnxdet::inline v1::detail {
namespace registration {

inline bool is_imported(const Recorder* recorder, std::string_view domain) {
  for (; recorder != nullptr; recorder = recorder->enclosing) {
    if (imported_version(recorder->model.imports, domain)) return true;
  }
  return false;
}

}  // namespace registration

ONNXDET_API void register_definition(Recorder& recorder, const SharedDefinition& definition) {
  const std::string_view domain = definition->domain;
  const SharedDefinition known = recorder.find_registered(domain, definition->name);
  if (known == definition) return;
  bool is_taken = known != nullptr;
  if (find_standard_domain(domain) != nullptr && !versions_of(definition->name).empty()) {
    // A runtime may have an operator before ONNX does. From then on, the name means ONNX's.
    if (definition->signature_at(recorder.version_of(domain)) == nullptr) return;
    is_taken |= definition->versions.front().since == every_version;
  }
  if (is_taken) fail(ErrorCode::DuplicateName, {"there is an operator ", quote(definition->name), " already"});

  const bool chooses_version = definition->domain_version != 0 && find_standard_domain(domain) == nullptr;
  if (chooses_version && !registration::is_imported(&recorder, domain))
    recorder.import_domain(domain, definition->domain_version);
  recorder.use_domain(domain);
  recorder.register_operator(definition);
}

ONNXDET_API void register_library(Recorder& recorder, const OperatorLibrary& library) {
  for (const SharedDefinition& definition : library.definitions()) register_definition(recorder, definition);
  recorder.on_failure([&recorder, before = recorder.libraries] { recorder.libraries = before; });
  recorder.libraries = recorder.libraries + library;
}

ONNXDET_API OperatorLibrary registered_for(const Recorder& recorder, const ModelData& model) {
  std::vector<SharedDefinition> definitions;
  for (const OperatorData& op : model.operators) {
    if (const auto registered = recorder.find_registered(canonical_domain(op.domain), op.name))
      definitions.push_back(registered);
  }
  OperatorLibrary operators = OperatorLibrary::of_definitions(definitions);
  // The model's opset may have operators that the builder's does not.
  for (const Recorder* around = &recorder; around != nullptr; around = around->enclosing)
    operators = operators + around->libraries;
  return operators;
}

}  // namespace onnxdet::inline v1::detail
