// More operators than ONNX's own: a user's, or a runtime's.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxdet/base/list_view.hpp"
#include "onnxdet/infer/definition.hpp"

namespace onnxdet::inline v1 {
namespace detail {

struct DefinitionIndex;

}  // namespace detail

/// Operators by domain and name. It is immutable, so it is cheap to copy and threads may share it. Of two operators
/// with one domain and name, the first counts.
class OperatorLibrary {
 public:
  OperatorLibrary() = default;
  OperatorLibrary(const CustomOperator& op) : OperatorLibrary(std::span(&op, 1)) {}
  OperatorLibrary(std::initializer_list<CustomOperator> operators)
      : OperatorLibrary(std::span(operators.begin(), operators.size())) {}
  template <detail::RangeOf<CustomOperator> Range>
  OperatorLibrary(Range&& operators) {
    std::vector<detail::SharedDefinition> defined;
    for (auto&& op : operators) defined.push_back(detail::define_operator(op));
    *this = of_definitions(defined);
  }

  bool empty() const { return definitions().empty(); }
  bool contains(std::string_view domain, std::string_view name) const { return find(domain, name) != nullptr; }

  /// The operators of both.
  friend OperatorLibrary operator+(const OperatorLibrary& first, const OperatorLibrary& second) {
    return first.followed_by(second);
  }

  // The rest is not part of the stable interface.

  ONNXDET_API static OperatorLibrary of_definitions(std::span<const detail::SharedDefinition> definitions);
  /// From tables that last as long as the program. An operator's signatures stand together, oldest first; a name is
  /// used in only one of their domains, so libraries for domains that share names are made apart and then added. An
  /// operator that is in none of the `families` has no rule.
  ONNXDET_API static OperatorLibrary of_tables(std::span<const detail::Signature> signatures,
                                               std::span<const detail::RuleFamily> families);
  /// Nothing unless a table gave all the operators of this domain, and `name` is not among them. Then the words that
  /// say so, with a suggestion if it seems misspelt.
  ONNXDET_API std::optional<std::string> describe_absence(std::string_view domain, std::string_view name) const;
  /// Null if there is none.
  ONNXDET_API const detail::SharedDefinition* find(std::string_view domain, std::string_view name) const;
  ONNXDET_API std::span<const detail::SharedDefinition> definitions() const;

 private:
  ONNXDET_API OperatorLibrary followed_by(const OperatorLibrary& other) const;

  std::shared_ptr<const detail::DefinitionIndex> index_;
};

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/infer/operator_library.ipp"
#endif
