#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "onnxdet/base/file.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/limits.hpp"
#include "onnxdet/io/data_readers.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/staged_files.hpp"
#include "onnxdet/io/wire.hpp"

namespace onnxdet::inline v1::detail {
namespace data_readers {

namespace fs = std::filesystem;

enum class Message : std::uint8_t { Other, Model, Training, Function, Graph, Node, Attribute, Sparse, Tensor };

/// The fields on the way from a model to its tensors.
inline constexpr struct Nested {
  Message outer;
  int field;
  Message inner;
} nested_messages[] = {{Message::Model, ModelField::Graph, Message::Graph},
                       {Message::Model, ModelField::Training, Message::Training},
                       {Message::Model, ModelField::Function, Message::Function},
                       {Message::Training, TrainingField::Initialization, Message::Graph},
                       {Message::Training, TrainingField::Algorithm, Message::Graph},
                       {Message::Function, FunctionField::Node, Message::Node},
                       {Message::Function, FunctionField::AttributeDefault, Message::Attribute},
                       {Message::Graph, GraphField::Node, Message::Node},
                       {Message::Graph, GraphField::Initializer, Message::Tensor},
                       {Message::Graph, GraphField::SparseInitializer, Message::Sparse},
                       {Message::Node, NodeField::Attribute, Message::Attribute},
                       {Message::Attribute, AttributeField::Tensor, Message::Tensor},
                       {Message::Attribute, AttributeField::Tensors, Message::Tensor},
                       {Message::Attribute, AttributeField::Graph, Message::Graph},
                       {Message::Attribute, AttributeField::Graphs, Message::Graph},
                       {Message::Attribute, AttributeField::SparseTensor, Message::Sparse},
                       {Message::Attribute, AttributeField::SparseTensors, Message::Sparse},
                       {Message::Sparse, SparseTensorField::Values, Message::Tensor},
                       {Message::Sparse, SparseTensorField::Indices, Message::Tensor}};

inline Message message_in(Message outer, std::uint64_t key) {
  for (const Nested& nested : nested_messages) {
    if (nested.outer == outer && wire::tag(nested.field, wire::Delimited) == key) return nested.inner;
  }
  return Message::Other;
}

/// Reads the locations of a model file's external data.
class LocationScanner {
 public:
  explicit LocationScanner(const fs::path& path) : file_(File::open(path)), size_(file_.size()) {}

  /// Returns whether the file is a model.
  bool scan() { return size_ <= limits::model_bytes && scan(Message::Model, 0, size_, 0) && has_graph_; }
  const HashSet<std::string>& locations() const { return locations_; }

 private:
  static constexpr std::size_t window_bytes = 8192;
  static constexpr int deepest = 200;
  /// Text and weights can pass for a long run of fields, while a model has few but for its functions and metadata.
  static constexpr int most_header_fields = 10'000;

  /// At most `window_bytes`, and valid until the next call.
  std::string_view bytes_at(std::uint64_t start, std::uint64_t end) {
    if (start < window_start_ || end > window_start_ + window_.size()) {
      window_start_ = start;
      window_.resize(static_cast<std::size_t>(std::min<std::uint64_t>(window_bytes, size_ - start)));
      file_.read(start, window_.data(), window_.size());
    }
    return std::string_view(window_).substr(
        static_cast<std::size_t>(start - window_start_),
        static_cast<std::size_t>(std::min<std::uint64_t>(window_bytes, end - start)));
  }

  bool take_varint(std::uint64_t& at, std::uint64_t end, std::uint64_t& value) {
    value = 0;
    unsigned shift = 0;
    for (const char next : bytes_at(at, std::min(at + 10, end))) {
      const auto byte = static_cast<unsigned char>(next);
      ++at;
      value |= std::uint64_t{byte & 0x7FU} << shift;
      shift += 7;
      if (byte < 0x80) return true;
    }
    return false;
  }

  bool scan(Message message, std::uint64_t at, std::uint64_t end, int depth) {
    std::string location;
    bool is_external = false;
    while (at < end) {
      std::uint64_t key = 0;
      std::uint64_t number = 0;
      if (!take_varint(at, end, key) || key < wire::tag(1, wire::Varint)) return false;
      const std::uint64_t encoding = key & 7U;
      const bool is_fixed = encoding == wire::Fixed32 || encoding == wire::Fixed64;
      if (!is_fixed && ((encoding != wire::Varint && encoding != wire::Delimited) || !take_varint(at, end, number)))
        return false;
      const std::uint64_t length = is_fixed                   ? (encoding == wire::Fixed32 ? 4 : 8)
                                   : encoding == wire::Varint ? 0
                                                              : number;
      if (length > end - at) return false;

      const Message inner = message_in(message, key);
      if (inner != Message::Other) {
        if (depth == deepest || !scan(inner, at, at + length, depth + 1)) return false;
        has_graph_ |= inner == Message::Graph;
      } else if (message == Message::Model) {
        if (key != wire::tag(ModelField::Metadata, wire::Delimited) && ++header_fields_ > most_header_fields)
          return false;
      } else if (message == Message::Tensor && key == wire::tag(TensorField::ExternalData, wire::Delimited)) {
        read_location(bytes_at(at, at + length), location);
      } else if (message == Message::Tensor && key == wire::tag(TensorField::DataLocation, wire::Varint)) {
        is_external = number == 1;
      }
      at += length;
    }
    if (is_external) locations_.insert(location);
    return true;
  }

  static void read_location(std::string_view entry, std::string& location) {
    std::vector<std::string_view> texts;
    for (const int field : {EntryField::Key, EntryField::Value}) wire::append_contents(texts, entry, field);
    if (texts.size() == 2 && texts[0] == "location") location = texts[1];
  }

  File file_;
  std::uint64_t size_;
  std::string window_;
  std::uint64_t window_start_ = 0;
  int header_fields_ = 0;
  bool has_graph_ = false;
  HashSet<std::string> locations_;
};

/// Nothing for what is no model, or cannot be read.
inline std::optional<HashSet<std::string>> locations_in(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return std::nullopt;
  try {
    LocationScanner scanner(file);
    return scanner.scan() ? std::optional(scanner.locations()) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace data_readers

ONNXDET_API bool is_model_file(const std::filesystem::path& file) {
  return data_readers::locations_in(file).has_value();
}

ONNXDET_API bool reads_data_file(const std::filesystem::path& model, const std::filesystem::path& data) {
  const std::optional<HashSet<std::string>> locations = data_readers::locations_in(model);
  if (!locations) return false;
  for (const auto& location : *locations) {
    const std::filesystem::path named = model.parent_path() / path_from_text(location.key);
    // `load` takes `sub/../w.bin` even where there is no `sub`.
    if (leads_through(named, data) || leads_through(named.lexically_normal(), data)) return true;
  }
  return false;
}

ONNXDET_API std::optional<std::filesystem::path> other_reader_of(const std::filesystem::path& data,
                                                                 const std::filesystem::path& model) {
  namespace fs = std::filesystem;
  std::optional<fs::path> first;
  for (fs::path folder = data.parent_path();; folder = folder.parent_path()) {
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
      const fs::path& file = next->path();
      // The least name is taken, so that a message does not depend on the order of the listing.
      if (file == model || (first && *first < file) || is_temporary_name(file, model)) continue;
      if (reads_data_file(file, data) && !leads_through(file, model)) first = file;
    }
    if (first || folder == model.parent_path() || !folder.has_relative_path()) return first;
  }
}

}  // namespace onnxdet::inline v1::detail
