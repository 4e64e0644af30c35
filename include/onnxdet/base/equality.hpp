// The result of comparing two sizes, shapes or tensors.
#pragma once

namespace onnxdet::inline v1 {

/// It converts to `bool`, but is no operand. So `op::Where(shape[0] == 1, a, b)`, which looks like a test that the
/// model makes as it runs, does not compile.
class Equality {
 public:
  constexpr explicit Equality(bool holds) : holds_(holds) {}
  constexpr operator bool() const { return holds_; }

 private:
  bool holds_;
};

}  // namespace onnxdet::inline v1
