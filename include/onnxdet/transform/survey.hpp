// Judges each node of a whole model, as inference comes to it.
#pragma once

#include <functional>

#include "onnxdet/infer/driver.hpp"
#include "onnxdet/lower/judge.hpp"

namespace onnxdet::inline v1::detail {

class ModelEditor;

/// Is shown each node that the judge finds a bug in.
using ObstacleListener = std::function<void(NodeId, const Candidate&, const Obstacle&)>;

/// Under these settings each obstacle in the editor's model is a finding. They borrow the judge and the editor.
ONNXDET_API InferenceSettings judging_by(const Judge& judge, ModelEditor& editor, const OperatorLibrary& operators,
                                         ObstacleListener listener = {});

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/transform/survey.ipp"
#endif
