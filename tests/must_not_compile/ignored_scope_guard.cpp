// A guard that is not kept would close its scope at once.
#include <onnxdet/onnxdet.hpp>

using namespace onnxdet;

void enter(GraphBuilder& g) {
#ifdef MISTAKE
  g.scope("layer");
#else
  const auto scope = g.scope("layer");
#endif
}
