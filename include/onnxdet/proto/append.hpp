// Gradual adoption: a converter that fills a `ModelProto` by hand can move to the builder one part at a time.
#pragma once

#include "onnxdet/builder/lifecycle.hpp"
#include "onnxdet/proto/classes.hpp"

namespace onnxdet::inline v1 {

/// How `append_to` joins a builder's graph to its host.
struct AppendOptions {
  /// Whether the builder's outputs become outputs of the host. If not, they are values for its later nodes to read.
  bool as_outputs = true;
};

/// Adds what the builder's outputs need to the end of the host's main graph.
///
/// Each input of the builder stands for the host's value of that name, whose type must fit. Generated names avoid all
/// of the host's; imports, functions and metadata are merged. On any mismatch the host is left as it was.
/// Each call reads the whole host, so give many small parts one builder.
ONNXDET_API void append_to(detail::pb::ModelProto& host, const GraphBuilder& builder, const AppendOptions& options = {},
                           SourceLocation location = SourceLocation::current());

}  // namespace onnxdet::inline v1

#if ONNXDET_WITH_BODIES
#include "onnxdet/proto/append.ipp"
#endif
