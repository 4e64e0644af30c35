// How to take back what a call has changed, should it fail.
//
// Calls nest, as in a subgraph's lambda. A change stays in the journal until the outermost call ends, since that may
// fail after an inner one has succeeded.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

#include "onnxdet/base/config.hpp"
#include "onnxdet/base/flat_array.hpp"

namespace onnxdet::inline v1::detail {

class Journal {
 public:
  /// How many calls are running.
  int depth() const { return depth_; }

  /// Returns the position to give to `undo_to`.
  std::size_t begin_call() {
    ++depth_;
    return undos_.size();
  }
  void end_call() {
    if (--depth_ == 0 && !undos_.empty()) undos_.clear();
  }

  void on_failure(std::function<void()> undo) {
    if (depth_ > 0) undos_.push_back(std::move(undo));
  }
  void undo_to(std::size_t position) {
    for (; undos_.size() > position; undos_.pop_back()) undos_.back()();
  }

 private:
  int depth_ = 0;
  FlatArray<std::function<void()>> undos_;
};

}  // namespace onnxdet::inline v1::detail
