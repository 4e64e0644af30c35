// What every snippet of the manual may take for granted.
#pragma once

#undef NDEBUG
#include <cassert>
#include <fstream>
#include <iostream>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/proto.hpp>

using namespace onnxdet;
