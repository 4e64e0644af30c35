#include "config.hpp"

#include <string>

#include "../checkpoint/config_fields.hpp"

namespace llama {
namespace {

using example::ConfigFields;
using example::describe;
using nlohmann::json;

/// They concern training, tokens or the library that saved the file, and cannot change the logits.
constexpr const char* irrelevant_fields[] = {"_attn_implementation_autoset",
                                             "_name_or_path",
                                             "attention_dropout",
                                             "bos_token_id",
                                             "dtype",
                                             "eos_token_id",
                                             "id2label",
                                             "initializer_range",
                                             "label2id",
                                             "max_position_embeddings",
                                             "pad_token_id",
                                             "pretraining_tp",
                                             "torch_dtype",
                                             "transformers_version",
                                             "use_cache"};

Rope read_rope(ConfigFields& config) {
  Rope rope;
  rope.theta = config.positive("rope_theta", rope.theta);

  // Version 5 of transformers renamed the object, and moved `rope_theta` into it.
  const bool renamed = config.find("rope_parameters") != nullptr;
  if (config.find("rope_scaling") != nullptr && renamed)
    config.refuse("rope_scaling", "cannot be given with rope_parameters");
  const std::string name = renamed ? "rope_parameters" : "rope_scaling";
  const json* object = config.find(name);
  if (object == nullptr) return rope;
  if (!object->is_object()) config.refuse(name, "must be an object, not " + describe(*object));

  ConfigFields fields(*object, name + ".");
  rope.theta = fields.positive("rope_theta", rope.theta);
  config.expect("rope_theta", rope.theta);
  const std::string kind_name = fields.find("rope_type") != nullptr ? "rope_type" : "type";
  const json* kind = fields.find(kind_name);
  if (kind != nullptr && *kind != "default") {
    if (*kind != "linear" && *kind != "llama3") {
      fields.refuse(kind_name, "is " + describe(*kind) + ", but only default, linear and llama3 are supported");
    }
    rope.stretch = fields.positive("factor");
  }
  if (kind != nullptr && *kind == "llama3") {
    rope.blend = {fields.positive("original_max_position_embeddings"), fields.positive("low_freq_factor"),
                  fields.positive("high_freq_factor")};
    if (rope.blend->fast_turns <= rope.blend->slow_turns)
      fields.refuse("high_freq_factor", "must exceed low_freq_factor");
  }
  if (kind != nullptr) fields.expect("type", *kind);
  fields.refuse_unread();
  return rope;
}

}  // namespace

Config read_config(const std::filesystem::path& path) {
  const json object = example::read_object(path);
  ConfigFields fields(object);
  fields.expect("model_type", "llama");
  fields.expect("architectures", json::array({"LlamaForCausalLM"}));
  fields.expect("hidden_act", "silu");
  fields.expect("partial_rotary_factor", 1);
  fields.expect("rope_interleaved", false);
  fields.expect("sliding_window", nullptr);

  Config config;
  config.vocabulary = fields.size("vocab_size");
  config.hidden = fields.size("hidden_size");
  config.intermediate = fields.size("intermediate_size");
  config.layers = fields.size("num_hidden_layers");
  config.heads = fields.size("num_attention_heads");
  config.key_value_heads = fields.size("num_key_value_heads", config.heads);
  config.head_size = fields.size("head_dim", config.hidden / config.heads);
  config.norm_epsilon = fields.positive("rms_norm_eps", 1e-6);
  config.attention_bias = fields.flag("attention_bias");
  config.mlp_bias = fields.flag("mlp_bias");
  config.tied_head = fields.flag("tie_word_embeddings");
  config.rope = read_rope(fields);

  if (config.layers > 10'000) fields.refuse("num_hidden_layers", "is past the limit of 10000");
  if (config.heads % config.key_value_heads != 0)
    fields.refuse("num_key_value_heads", "must divide num_attention_heads");
  if (config.head_size == 0 || config.head_size % 2 != 0)
    fields.refuse("head_dim", "must be even for rotary embeddings");
  for (const char* name : irrelevant_fields) fields.find(name);
  fields.refuse_unread();
  return config;
}

}  // namespace llama
