// Calls in both directions: long ones into the library, and the library's into Python.
#pragma once

#include <memory>
#include <utility>

#include "arguments.hpp"

namespace onnxdet::python {

/// While it lives, other Python threads run, and Ctrl-C stops the library. Only what is immutable may be used
/// meanwhile.
class LongCall {
 public:
  LongCall();
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall();

 private:
  void (*outer_check_)();
  nb::gil_scoped_release release_;
};

/// `long_call(function, arguments...)`, whose arguments are converted before the GIL is released.
template <class Function, class... Arguments>
auto long_call(Function function, const Arguments&... arguments) {
  const LongCall scope;
  return function(arguments...);
}

/// Throws the Python exception on: an `onnxdet.Error` as the C++ one, which the library may turn into a finding.
[[noreturn]] void throw_for_library(nb::python_error& exception);

/// What the library lends to a callback. Python may keep the object, so it stops working when the callback returns.
template <class T>
class Lent {
 public:
  T* operator->() const {
    if (*lent_ == nullptr)
      detail::fail(ErrorCode::InvalidArgument, {"this object lasts only as long as the function that was given it"});
    return *lent_;
  }

  /// Calls `callback` with the object.
  template <class Callback>
  static auto to(const Callback& callback, T& object) {
    const Loan loan{Lent(object)};
    return callback(loan.lent);
  }

 private:
  struct Loan;

  explicit Lent(T& object) : lent_(std::make_shared<T*>(&object)) {}

  std::shared_ptr<T*> lent_;
};

template <class T>
struct Lent<T>::Loan {
  Lent lent;
  ~Loan() { *lent.lent_ = nullptr; }
};

/// A Python function as a rule of the library, which any thread may call.
template <class T, class Result>
std::function<Result(T&)> as_rule(std::function<Result(Lent<T>)> callback) {
  return [callback = std::move(callback)](T& object) -> Result {
    const nb::gil_scoped_acquire gil;
    try {
      return Lent<T>::to(callback, object);
    } catch (nb::python_error& exception) {
      throw_for_library(exception);
    }
  };
}

/// Python's `GraphBuilder`. It reaches the builder as a value does, so one that has ended gives an error.
class Builder {
 public:
  explicit Builder(GraphBuilder&& made);
  /// Of a function's body or an editor, or of a value. It shares a builder that Python made.
  static Builder of(GraphBuilder& builder);

  GraphBuilder& operator*() const { return anchor_.builder(); }
  GraphBuilder* operator->() const { return &anchor_.builder(); }

 private:
  Builder(GraphBuilder& builder, std::shared_ptr<GraphBuilder> owned);

  Value anchor_;
  std::shared_ptr<GraphBuilder> owned_;
};

}  // namespace onnxdet::python
