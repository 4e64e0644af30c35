// How verbs print JSON.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace onnxdet::cli {

using Json = nlohmann::ordered_json;

/// In ASCII, whatever the names hold. A NaN or an infinity becomes null.
inline void print(const Json& report, std::ostream& out = std::cout) {
  out << report.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace onnxdet::cli
