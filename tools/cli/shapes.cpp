#include "shapes.hpp"

#include <sstream>
#include <vector>

#include "assignment.hpp"

namespace onnxdet::cli {
namespace {

/// An x is a separator only in text that has no comma, and where a number stands beside one.
std::string with_commas(const std::string& option, std::string text) {
  for (std::size_t at = 0; (at = text.find("\xC3\x97")) != std::string::npos;) text.replace(at, 2, "x");
  const auto is_digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  const auto is_small = [&](std::size_t at) {
    return at < text.size() && ((text[at] >= 'a' && text[at] <= 'z') || text[at] == '_');
  };
  bool has_product = false;
  bool has_word_with_x = false;
  std::string parts = text;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != 'x' && (text[at] != 'X' || !is_digit(at - 1))) continue;
    parts[at] = ',';
    has_product |= is_digit(at - 1) || is_digit(at + 1) || text[at + 1] == ' ';
    has_word_with_x |= is_small(at - 1) && is_small(at + 1);
  }
  if (text.find(',') != std::string::npos || (!has_product && (has_word_with_x || parts == text))) return text;
  if (has_word_with_x) throw Unusable(option + ": an x may be part of a symbol here; separate the sizes with commas");
  return parts;
}

}  // namespace

Dim size_in(const std::string& option, const std::string& text) {
  const std::string item = trimmed(text, " '\"");
  const std::optional<std::int64_t> size = integer_in(item);
  if (item == "?" || item == "None" || size == -1) return Dim::unknown();
  if (size ? *size < 0 : item.empty() || item.find_first_of("[]()+-.0123456789") == 0)
    throw Unusable(option + ": " + in_quotes(item) + " is neither a size, a symbol nor ?");
  return size ? Dim(*size) : Dim(item);
}

Shape shape_in(const std::string& option, const std::string& text) {
  std::string sizes = trimmed(text);
  if ((sizes.starts_with('[') && sizes.ends_with(']')) || (sizes.starts_with('(') && sizes.ends_with(')')))
    sizes = trimmed(sizes.substr(1, sizes.size() - 2));
  std::vector<Dim> dims;
  std::istringstream items(with_commas(option, sizes));
  for (std::string item; std::getline(items, item, ',');) dims.push_back(size_in(option, item));
  return dims;
}

Type type_in(const std::string& option, const std::string& text) {
  const std::size_t open = text.find('[');
  if (open == std::string::npos || !text.ends_with(']'))
    throw Unusable(option + ": expected a type such as float[N,?]");
  const std::string given = in_lower_case(trimmed(text.substr(0, open)));
  const std::string word = given == "float32" ? "float" : given == "float64" ? "double" : given;
  for (int code = 1; const std::optional<DataType> dtype = data_type_from_code(code); ++code) {
    if (to_string(*dtype) == word) return {*dtype, shape_in(option, text.substr(open))};
  }
  throw Unusable(option + ": " + in_quotes(given) + " is no element type");
}

}  // namespace onnxdet::cli
