// Pooling with `ceil_mode`, whose last window may hang over the end of the padding.
#pragma once

#include <algorithm>

#include "onnxdet/opset/changes.hpp"
#include "onnxdet/opset/common.hpp"

namespace onnxdet::inline v1::detail {
namespace pooling_adapters {

/// One spatial axis. The numbers are Dims because their arithmetic cannot overflow.
struct Window {
  Dim size;
  Dim stride;
  Dim pad_before;
  Dim pad_after;
};

/// Empty where no window can overhang.
inline std::vector<Window> overhanging_windows(const Rewrite& node) {
  if (node.int_attribute("ceil_mode") == 0 || node.string_attribute("auto_pad").starts_with("SAME")) return {};
  const auto item = [&](std::string_view name, std::size_t index, std::int64_t least) {
    if (node.attribute(name) == nullptr) return Dim::integer(least);
    const Attribute list = node.value_of(name);
    if (index >= list.as_ints().size() || list.as_ints()[index] < least) {
      fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " does not suit the kernel"});
    }
    return Dim::integer(list.as_ints()[index]);
  };
  const std::size_t axes = node.value_of("kernel_shape").as_ints().size();
  std::vector<Window> windows;
  for (std::size_t i = 0; i < axes; ++i) {
    windows.push_back({(item("kernel_shape", i, 1) - 1) * item("dilations", i, 1) + 1, item("strides", i, 1),
                       item("pads", i, 0), item("pads", i + axes, 0)});
  }
  if (std::all_of(windows.begin(), windows.end(), [](const Window& window) { return window.stride == 1; })) return {};
  return windows;
}

/// Opset 22 says that no window starts in the padding. Runtimes held to that before, but onnx's inference does not.
/// Where rounding down gives the same windows on every axis, all of them agree.
inline void round_down_if_same(Rewrite& node) {
  const std::vector<Window> windows = overhanging_windows(node);
  bool drops_a_window = false;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const Window& window = windows[i];
    const Dim data_end = node.dim(node.input(0), static_cast<std::int64_t>(i) + 2) + window.pad_before;
    const Dim room = data_end + window.pad_after - window.size;
    const Dim last_start = room / window.stride * window.stride;
    const Dim overshoot = last_start + window.stride - data_end;
    if (!overshoot.is_static() || (last_start != room && overshoot.size() < 0)) return;
    drops_a_window = drops_a_window || last_start != room;
  }
  if (drops_a_window) node.drop("ceil_mode");
}

// With `count_include_pad`, onnxruntime counts the overhang as padding before opset 19, and not from then on.

inline void count_no_overhang(Rewrite& node) {
  const std::vector<Window> windows = overhanging_windows(node);
  if (windows.empty() || node.int_attribute("count_include_pad") == 0) return;
  node.drop("count_include_pad");
  const std::size_t rank = windows.size() + 2;
  Integers pads(2 * rank, 0);
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const Window& window = windows[i];
    // Once the padding is data, nothing would keep a window from starting in it.
    if (window.pad_after != 0 && maximum(window.pad_after + window.stride, window.size) != window.size) {
      node.refuse({"with 'ceil_mode', 'count_include_pad' and this padding"});
    }
    pads[i + 2] = window.pad_before.size();
    pads[rank + i + 2] = window.pad_after.size();
  }
  if (pads != Integers(2 * rank, 0)) node.set_input(0, node.op("Pad", {node.input(0), node.integers(pads)}));
  node.drop("pads");
}

inline void pad_the_overhang(Rewrite& node) {
  const std::vector<Window> windows = overhanging_windows(node);
  if (windows.empty() || node.int_attribute("count_include_pad") == 0) return;
  Integers pads;
  for (const Window& window : windows) pads.push_back(window.pad_before.size());
  for (const Window& window : windows)
    pads.push_back((minimum(window.pad_after + window.stride, window.size) - 1).size());
  node.set({"pads", pads});
  node.drop("auto_pad");
  node.drop("ceil_mode");
}

inline constexpr Change changes[] = {
    {19, "AveragePool", count_no_overhang, pad_the_overhang},
    {22, "AveragePool MaxPool", round_down_if_same},
};

}  // namespace pooling_adapters

ONNXDET_API ChangeTable pooling_changes() { return pooling_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
