#pragma once

#include "onnxdet/builder/record/exact_names.hpp"
#include "onnxdet/names/name_table.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void ExactNames::take(std::string_view name, NameRole role, ValueId holder) {
  require_name(name, "an exact name");
  Claim& claim = claims_[name];
  const Claim before = claim;
  if (before.roles != 0 && (before.holder != holder || (before.roles & static_cast<unsigned>(role)) != 0)) {
    fail(ErrorCode::DuplicateName, {"the exact name ", quote(name), " is taken already"});
  }
  claim = {holder, before.roles | static_cast<unsigned>(role)};
  journal_.on_failure([this, key = std::string(name), before] { claims_[key] = before; });
}

}  // namespace onnxdet::inline v1::detail
