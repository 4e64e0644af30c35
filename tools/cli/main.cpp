// The `onnxdet` program. The Python package has the same command, and calls it from a script.
#include "verb.hpp"

int main(int argc, char** argv) { return onnxdet::cli::run_command(argc, argv); }
