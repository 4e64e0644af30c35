// Mends the errors of a file that have one obvious repair, and says what it did.
//
// Runtimes forgive these errors, so files have them. `infer`, `convert` and `simplify` begin with this step, and
// `check` does not. A model without such an error comes back as it is.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onnxdet/infer/operator_library.hpp"
#include "onnxdet/model/model.hpp"

namespace onnxdet::inline v1 {

/// What `repair` may change, and what it knows.
struct RepairOptions {
  /// Whether a declared type that `check` calls an error gives way to the inferred one.
  bool declared_types = true;
  /// Their domains are known, beside ONNX's own.
  OperatorLibrary operators{};
};

/// What `repair` gives.
struct RepairResult {
  Model model;                     ///< The source itself, if there are no notes.
  std::vector<std::string> notes;  ///< A sentence for each kind of repair that was made.
};

/// Imports a known domain that is used without an import, renames a node that has another's name and a constant that
/// is defined twice with one value, and corrects declared types. Other errors stay, and nothing is thrown.
ONNXDET_API RepairResult repair(const Model& model, const RepairOptions& options = {});

namespace detail {

/// What `imports` lacks for the nodes under `root`, of the domains that ONNX or `operators` has. The default domain is
/// never among them, since its version decides too much.
ONNXDET_API std::vector<OpsetImport> missing_imports(const ModelData& model, GraphId root,
                                                     std::span<const OpsetImport> imports,
                                                     const OperatorLibrary& operators);

}  // namespace detail
}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/repair.ipp"
#endif
