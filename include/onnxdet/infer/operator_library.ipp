#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/share.hpp"
#include "onnxdet/infer/operator_library.hpp"

namespace onnxdet::inline v1 {

struct detail::DefinitionIndex {
  std::vector<SharedDefinition> definitions;
  HashMap<CompoundKey<std::string_view, std::string_view>, std::size_t> positions;  ///< By domain and name.
  HashSet<std::string_view> whole_domains;
};

ONNXDET_API OperatorLibrary OperatorLibrary::of_definitions(std::span<const detail::SharedDefinition> definitions) {
  auto index = detail::share<detail::DefinitionIndex>();
  for (const detail::SharedDefinition& definition : definitions) {
    if (index->positions.insert({definition->domain, definition->name}, index->definitions.size()))
      index->definitions.push_back(definition);
    if (definition->is_from_table) index->whole_domains.insert(definition->domain);
  }
  OperatorLibrary library;
  library.index_ = std::move(index);
  return library;
}

ONNXDET_API OperatorLibrary OperatorLibrary::of_tables(std::span<const detail::Signature> signatures,
                                                       std::span<const detail::RuleFamily> families) {
  using namespace detail;
  HashMap<std::string_view, const RuleEntry*> rules;
  for (const RuleFamily family : families) {
    for (const RuleEntry& entry : family()) rules.insert(entry.name, &entry);
  }
  HashMap<std::string_view, int> newest;  // By domain.
  for (const Signature& signature : signatures) {
    int& version = newest[signature.domain];
    version = std::max(version, signature.since);
  }

  std::vector<SharedDefinition> definitions;
  while (!signatures.empty()) {
    const Signature& first = signatures.front();
    std::size_t count = 1;
    while (count < signatures.size() && signatures[count].name == first.name) ++count;
    OperatorDefinition definition{first.domain, first.name, signatures.first(count)};
    definition.domain_version = newest[first.domain];
    definition.is_from_table = true;
    if (const RuleEntry* const* entry = rules.find(first.name)) {
      definition.rule = (*entry)->rule;
      definition.traits = (*entry)->traits;
    }
    definitions.push_back(detail::share<OperatorDefinition>(std::move(definition)));
    signatures = signatures.subspan(count);
  }
  return of_definitions(definitions);
}

ONNXDET_API OperatorLibrary OperatorLibrary::followed_by(const OperatorLibrary& other) const {
  std::vector<detail::SharedDefinition> both(definitions().begin(), definitions().end());
  both.insert(both.end(), other.definitions().begin(), other.definitions().end());
  return of_definitions(both);
}

ONNXDET_API std::optional<std::string> OperatorLibrary::describe_absence(std::string_view domain,
                                                                         std::string_view name) const {
  using namespace detail;
  if (!index_ || !index_->whole_domains.contains(domain) || contains(domain, name)) return std::nullopt;
  NearestWord nearest(name);
  for (const SharedDefinition& definition : definitions()) {
    if (definition->domain == domain) nearest.consider(definition->name);
  }
  return text({"domain ", quote(domain), " has no operator ", quote(name), nearest.suggestion()});
}

ONNXDET_API const detail::SharedDefinition* OperatorLibrary::find(std::string_view domain,
                                                                  std::string_view name) const {
  const std::size_t* position = index_ ? index_->positions.find({detail::canonical_domain(domain), name}) : nullptr;
  return position != nullptr ? &index_->definitions[*position] : nullptr;
}

ONNXDET_API std::span<const detail::SharedDefinition> OperatorLibrary::definitions() const {
  if (!index_) return {};
  return index_->definitions;
}

}  // namespace onnxdet::inline v1
