// What calibration finds, as plain data.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace onnxdet::inline v1 {

/// The least and the greatest finite number that a value has held.
struct ValueRange {
  float low = 0;
  float high = 0;
};

/// By the names of the values. `calibrate` measures them; store them, and they give the same bytes on any machine.
using ValueRanges = std::map<std::string, ValueRange, std::less<>>;

}  // namespace onnxdet::inline v1
