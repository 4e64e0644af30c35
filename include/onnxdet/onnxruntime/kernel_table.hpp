// The form of the generated tables of onnxruntime's kernels, and of its signatures by release.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "onnxdet/schema/signature.hpp"

namespace onnxdet::inline v1::detail::ort_kernels {

struct Release {
  std::string_view version;  ///< The one that was measured, as in "1.20.1".
  int ir_version;
  int opsets[4];  ///< The highest, for each of the table's `domains`.
};

/// Inputs and outputs that share a type, as a bit for each parameter. The runtime looks at the first that a node has.
struct KernelType {
  std::uint32_t inputs;
  std::uint32_t outputs;
  const TypeSet* allowed;
};

/// A kernel, or a function of ONNX's that the runtime inlines into nodes that have kernels.
struct Kernel {
  std::uint8_t first_opset;
  std::uint8_t last_opset;
  std::uint32_t releases;  ///< A bit for each of the table's `releases`.
  std::span<const KernelType> types;
};

struct OperatorKernels {
  std::string_view domain;
  std::string_view name;
  std::span<const Kernel> kernels;
};

/// What some releases have in place of the signature that admits what any release does.
struct ReleasedSignature {
  int first;  ///< The second numbers of the first and the last of them: 20 is 1.20.
  int last;
  Signature signature;
};

}  // namespace onnxdet::inline v1::detail::ort_kernels
