// Lets a host, such as Python on Ctrl-C, stop a long call.
#pragma once

namespace onnxdet::inline v1::detail {

/// While it is set, this thread calls it for each node that it infers and each piece of a lazy weight that it reads. It
/// stops the call by throwing something other than an `Error`.
inline thread_local void (*interruption_check)() = nullptr;

inline void allow_interruption() {
  if (interruption_check != nullptr) interruption_check();
}

}  // namespace onnxdet::inline v1::detail
