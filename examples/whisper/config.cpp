#include "config.hpp"

#include <string>

#include "../checkpoint/config_fields.hpp"

namespace whisper {

Config read_config(const std::filesystem::path& path) {
  const nlohmann::json object = example::read_object(path);
  example::ConfigFields fields(object);
  fields.expect("model_type", "whisper");
  fields.expect("activation_function", "gelu");
  fields.expect("scale_embedding", false);

  const std::int64_t width = fields.size("d_model");
  const std::int64_t vocabulary = fields.size("vocab_size");
  const auto read_stack = [&](const std::string& name, const std::string& positions) {
    const Stack stack{.layers = fields.size(name + "_layers"),
                      .heads = fields.size(name + "_attention_heads"),
                      .intermediate = fields.size(name + "_ffn_dim"),
                      .positions = fields.size(positions)};
    if (width % stack.heads != 0) fields.refuse(name + "_attention_heads", "must divide d_model");
    return stack;
  };
  return {.mel_bins = fields.size("num_mel_bins"),
          .width = width,
          .vocabulary = vocabulary,
          .end_token = fields.index("eos_token_id", vocabulary),
          .tied_head = fields.flag("tie_word_embeddings", /*fallback=*/true),
          .encoder = read_stack("encoder", "max_source_positions"),
          .decoder = read_stack("decoder", "max_target_positions")};
}

}  // namespace whisper
