// The reader takes exactly the bytes that protobuf takes, and finds the same message in them.
#include <string>

#include "fuzzing.hpp"
#include "support/against_protobuf.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string disagreement = testing::disagreement_on({reinterpret_cast<const char*>(data), size});
  fuzzing::require(disagreement.empty(), disagreement.c_str());
  return 0;
}
