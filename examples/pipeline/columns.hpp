// The state of an export: the current value of each named column.
#pragma once

#include <onnxdet/onnxdet.hpp>

#include <map>
#include <stdexcept>
#include <string>

namespace pipeline {

/// A step reads columns by name, and may replace one: the name then stands for the new value.
using Columns = std::map<std::string, onnxdet::Value>;

/// Thrown by a step that ONNX cannot express, or that reads what such a step would have made.
struct NotConvertible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline onnxdet::Value column(const Columns& columns, const std::string& name) {
  const auto found = columns.find(name);
  if (found == columns.end()) throw NotConvertible("it needs the column " + name);
  return found->second;
}

}  // namespace pipeline
