// Two models have no differences exactly when their fingerprints are equal, and the canonical form has the same one.
//
// The input is one `ModelProto`, so that the mutator can work on it. The second model is the first with the graph that
// `training_info` holds, if there is one.
#include "onnxdet/compare/diff.hpp"

#include "fuzzing.hpp"
#include "onnxdet/compare/canonicalize.hpp"
#include "onnxdet/compare/draw.hpp"
#include "onnxdet/compare/fingerprint.hpp"
#include "onnxdet/proto/convert.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  onnxdet::detail::pb::ModelProto proto;
  if (!proto.ParseFromArray(data, static_cast<int>(size))) return 0;
  fuzzing::unless_refused([&] {
    const onnxdet::Model first = onnxdet::from_proto(proto);
    if (!proto.training_info().empty()) *proto.mutable_graph() = proto.training_info(0).algorithm();
    const onnxdet::Model second = onnxdet::from_proto(proto);
    const bool same = diff(first, second).empty();
    fuzzing::require(same == (fingerprint(first) == fingerprint(second)), "diff agrees with the fingerprints");
    diff(second, first, {.tolerance = 0.5, .strict = true});
    to_dot(first, second);
    const onnxdet::Model canonical = canonicalize(first).model;
    fuzzing::require(fingerprint(canonical) == fingerprint(first), "the canonical form keeps the fingerprint");
    return canonical.digest();
  });
  return 0;
}
