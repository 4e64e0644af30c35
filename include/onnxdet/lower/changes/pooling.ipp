// Pooling with `ceil_mode`, whose last window may hang over the end of the padding.
#pragma once

#include <algorithm>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/ranges.hpp"
#include "onnxdet/lower/changes.hpp"
#include "onnxdet/lower/common.hpp"

namespace onnxdet::inline v1::detail {
namespace pooling_adapters {

/// One spatial axis. The numbers are Dims because their arithmetic cannot overflow.
struct Window {
  Dim size;
  Dim stride;
  Dim pad_before;
  Dim pad_after;
};

inline bool pads_to_fit(const Rewrite& node) { return node.string_attribute("auto_pad").starts_with("SAME"); }

/// Empty where the count of windows is not rounded up.
inline FlatArray<Window> rounded_windows(const Rewrite& node) {
  if (!node.flag("ceil_mode")) return {};
  const auto item = [&](std::string_view name, std::size_t index, std::int64_t least) {
    if (node.attribute(name) == nullptr) return Dim::integer(least);
    const Attribute list = node.value_of(name);
    if (index >= list.as_ints().size() || list.as_ints()[index] < least) {
      fail(ErrorCode::InvalidAttribute, {"attribute ", quote(name), " does not suit the kernel"});
    }
    return Dim::integer(list.as_ints()[index]);
  };
  const std::size_t axes = node.value_of("kernel_shape").as_ints().size();
  FlatArray<Window> windows;
  for (std::size_t i = 0; i < axes; ++i) {
    windows.push_back({(item("kernel_shape", i, 1) - 1) * item("dilations", i, 1) + 1, item("strides", i, 1),
                       item("pads", i, 0), item("pads", i + axes, 0)});
  }
  if (all_of(windows, [](const Window& window) { return window.stride == 1; })) return {};
  return windows;
}

/// Empty where no window can overhang.
inline FlatArray<Window> overhanging_windows(const Rewrite& node) {
  return node.flag("ceil_mode") && !pads_to_fit(node) ? rounded_windows(node) : FlatArray<Window>();
}

/// Makes an axis `surplus` shorter: by less padding, and then by less data.
inline void shorten(Rewrite& node, const FlatArray<Window>& windows, std::size_t axis, std::int64_t surplus) {
  const std::int64_t padding = windows[axis].pad_after.size();
  if (padding > 0) {
    const Attribute given = node.value_of("pads");
    Integers pads(given.as_ints().begin(), given.as_ints().end());
    pads[windows.size() + axis] -= std::min(padding, surplus);
    node.set({"pads", pads});
  }
  if (surplus <= padding) return;
  if (node.call.output_count > 1) node.refuse({"with indices, 'ceil_mode' and these sizes"});
  node.set_input(0, node.op("Slice", {node.input(0), node.integers({0}), node.integers({padding - surplus}),
                                      node.integers({static_cast<std::int64_t>(axis) + 2})}));
}

/// Opset 22 says that no window starts in the padding. Runtimes held to that before, but onnx's inference counts such
/// a window on an axis of static size. All agree once no room is left for it.
inline void leave_no_room(Rewrite& node) {
  const FlatArray<Window> windows = rounded_windows(node);
  Integers surplus(windows.size(), 0);  // What lies after the last window, where a further one would be counted.
  bool must_round_up = false;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const Window& window = windows[i];
    const Dim data_end = node.dim(node.input(0), static_cast<std::int64_t>(i) + 2) + window.pad_before;
    const Dim room = data_end + window.pad_after - window.size;
    const Dim last_start = room / window.stride * window.stride;
    const Dim overshoot = last_start + window.stride - data_end;
    if (overshoot.is_static() && overshoot.size() >= 0) {
      surplus[i] = (room - last_start).size();
    } else if (!overshoot.is_static() || last_start != room) {
      must_round_up = !pads_to_fit(node);
    }
  }
  if (surplus == Integers(windows.size(), 0)) return;
  if (!must_round_up) return node.drop("ceil_mode");
  for (std::size_t i = 0; i < windows.size(); ++i) shorten(node, windows, i, surplus[i]);
}

// With `count_include_pad`, onnxruntime counts the overhang as padding before opset 19, and not from then on.

inline void count_no_overhang(Rewrite& node) {
  const FlatArray<Window> windows = overhanging_windows(node);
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
  const FlatArray<Window> windows = overhanging_windows(node);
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
    {22, "AveragePool LpPool MaxPool", leave_no_room},
};

}  // namespace pooling_adapters

ONNXDET_API ChangeTable pooling_changes() { return pooling_adapters::changes; }

}  // namespace onnxdet::inline v1::detail
