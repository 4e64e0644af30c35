#pragma once

#include <limits>

#include "onnxdet/base/sort.hpp"
#include "onnxdet/infer/lookup.hpp"
#include "onnxdet/model/operator_list.hpp"

namespace onnxdet::inline v1 {

ONNXDET_API std::vector<OperatorSignature> list_operators(const OperatorListOptions& options) {
  using namespace detail;
  if (options.opset < 0) fail(ErrorCode::InvalidArgument, {"there is no opset ", options.opset});
  const int opset = options.opset > 0 ? options.opset : std::numeric_limits<int>::max();
  const OperatorLibrary given = operators_for(options.target, options.operators);
  std::vector<OperatorSignature> listed;
  HashSet<std::string_view> names;
  for (const OperatorLibrary* library : {&given, &standard_operators()}) {
    for (const SharedDefinition& op : library->definitions()) {
      const Signature* signature = op->domain == canonical_domain(options.domain) ? op->signature_at(opset) : nullptr;
      if (signature != nullptr && names.insert(op->name)) listed.push_back(copy_of(*signature));
    }
  }
  sort_stably(listed, [](const OperatorSignature& a, const OperatorSignature& b) { return a.name < b.name; });
  return listed;
}

}  // namespace onnxdet::inline v1
