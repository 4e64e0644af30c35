// Whisper as one model: an encoder, and a decoder with a key-value cache in a greedy loop.
//
//   input_features   float[batch, mel_bins, frames], the log-mel spectrogram
//   prompt           int64[batch, prompt_length], at least the start token
//   max_new_tokens   int64[]
//   -> tokens        int64[batch, steps]; a row that has ended repeats the end token
//   -> logits        float[batch, steps, vocabulary], from which each token was chosen
#pragma once

#include <onnxdet/onnxdet.hpp>

#include "../checkpoint/weights.hpp"
#include "config.hpp"

namespace whisper {

onnxdet::Model build_model(const Config& config, example::Checkpoint checkpoint, int opset);

}  // namespace whisper
