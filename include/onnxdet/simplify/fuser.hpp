// How `simplify` calls the fusions, which are rules on `rewrite` and so cannot be included from here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onnxdet/model/model.hpp"
#include "onnxdet/simplify/options.hpp"

namespace onnxdet::inline v1::detail {

struct FusionReport {
  std::vector<RewriteCount> counts{};  ///< Over all calls so far, in the order of `Fuser::rewrites`.
  std::vector<std::string> notes{};    ///< Of the last call.
};

class Fuser {
 public:
  virtual std::span<const RewriteInfo> rewrites() const = 0;
  /// Nothing if no fusion applies. The values in `kept` stay, and are not taken for constants.
  virtual std::optional<Model> fuse(const Model& model, const SimplifyOptions& options,
                                    std::span<const std::string> kept, FusionReport& report) const = 0;

 protected:
  ~Fuser() = default;
};

}  // namespace onnxdet::inline v1::detail
