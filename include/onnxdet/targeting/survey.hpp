// Infers a whole model as a runtime would, and judges each node on the way.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/ir/editor.hpp"

namespace onnxdet::inline v1::detail {

class Runtime;
struct Candidate;

/// Is shown each node that the runtime does not take.
using ObstacleListener = std::function<void(NodeId, const Candidate&, Severity)>;

/// Under these settings a node of the editor's model that the runtime does not take is an error. They borrow the
/// runtime and the editor.
ONNXDET_API InferenceSettings judging_for(const Runtime& runtime, ModelEditor& editor, const OperatorLibrary& more,
                                          ObstacleListener listener = {});

/// Imports the runtime's own domains where the model uses them without that, if the runtime would. Returns those.
ONNXDET_API std::vector<OpsetImport> add_forgotten_imports(const Runtime& runtime, ModelEditor& editor);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/targeting/survey.ipp"
#endif
