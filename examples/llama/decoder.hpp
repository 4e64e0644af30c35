// A Llama decoder with a key-value cache.
//
//   input_ids, position_ids       int64[batch, sequence]
//   attention_mask                int64[batch, past+sequence], 0 for padding
//   past_key_values.N.key|value   [batch, key_value_heads, past, head_size]
//   -> logits                     [batch, sequence, vocabulary]
//   -> present.N.key|value        [batch, key_value_heads, past+sequence, head_size]
#pragma once

#include <onnxdet/onnxdet.hpp>

#include "../checkpoint/weights.hpp"
#include "config.hpp"

namespace llama {

struct Storage {
  onnxdet::DataType dtype = onnxdet::DataType::Float;  ///< Of the weights, the activations and the cache.
  bool fused = false;                                  ///< Writes onnxruntime's own operators.
};

onnxdet::Model build_decoder(const Config& config, example::Checkpoint checkpoint, const Storage& storage,
                             const onnxdet::BuilderOptions& options);

}  // namespace llama
