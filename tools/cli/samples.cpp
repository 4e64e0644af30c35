#include "samples.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string_view>

#include "assignment.hpp"
#include "shapes.hpp"

namespace onnxdet::cli {
namespace {

/// The header is a Python dictionary. Returns the value of `key`, without its quotes or parentheses.
std::string entry_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) return "";
  const std::string rest = trimmed(std::string(header.substr(colon + 1)));
  return trimmed(rest.substr(0, rest.find_first_of(rest.starts_with('(') ? ")" : ",}")), " '\"(");
}

/// numpy pads each string with zeros to one width, of bytes or of 4-byte code points.
Tensor strings_of(std::string_view data, const Shape& shape, std::size_t width, std::size_t unit) {
  std::vector<std::string> texts;
  for (std::size_t start = 0; start < data.size(); start += width) {
    std::u32string points;
    for (std::size_t at = start; at < start + width; at += unit) {
      char32_t point = 0;
      for (std::size_t i = unit; i-- > 0;) point = point << 8U | static_cast<unsigned char>(data[at + i]);
      points += point;
    }
    points.erase(points.find_last_not_of(U'\0') + 1);
    const std::u8string encoded =
        unit > 1 ? std::filesystem::path(points).u8string() : std::u8string(points.begin(), points.end());
    texts.emplace_back(encoded.begin(), encoded.end());
  }
  return Tensor::of(texts, shape);
}

Tensor parse_npy(const std::string& source, std::string bytes) {
  const auto refuse = [&](const std::string& cause) { return Unusable("cannot read " + source + ": " + cause); };
  if (bytes.starts_with("PK")) throw refuse("it is an archive; give an .npz file to --inputs");
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12) throw refuse("it is not a file that numpy.save wrote");
  const std::size_t header_start = bytes[6] == 1 ? 10 : 12;
  std::size_t header_size = 0;
  for (std::size_t at = header_start; at-- > 8;)
    header_size = header_size << 8U | static_cast<unsigned char>(bytes[at]);
  const std::string header = bytes.substr(header_start, header_size);
  bytes.erase(0, header_start + header.size());

  const std::string code = entry_of(header, "descr");
  const std::int64_t number = code.size() > 2 ? integer_in(code.substr(2)).value_or(0) : 0;
  const char kind = code.size() > 1 ? code[1] : 'V';
  const std::map<char, std::string> families{
      {'b', "bool"}, {'c', "complex"}, {'f', "float"}, {'i', "int"}, {'u', "uint"}};
  const bool is_text = kind == 'S' || kind == 'U';
  if (number <= 0 || number > INT32_MAX / 8 || !(is_text || families.contains(kind)))
    throw refuse("it holds objects, records or dates, and not plain numbers or strings; convert it with astype");
  const bool is_by_column = entry_of(header, "fortran_order") == "True";
  std::vector<Dim> sizes = shape_in(source, entry_of(header, "shape")).dims();
  if (is_by_column) std::reverse(sizes.begin(), sizes.end());
  const std::int64_t width = kind == 'U' ? 4 * number : number;
  if (Shape(sizes).element_count() * width != std::ssize(bytes))
    throw refuse("it is cut off, or does not hold what its header says");

  const std::int64_t unit = kind == 'U' ? 4 : kind == 'S' ? 1 : kind == 'c' ? number / 2 : number;
  const std::string name = is_text ? "string" : families.at(kind) + (kind == 'b' ? "" : std::to_string(8 * number));
  const DataType dtype = type_in(source, name + "[]").dtype();
  for (auto at = bytes.begin(); code[0] == '>' && at != bytes.end(); at += unit) std::reverse(at, at + unit);
  const Tensor stored = is_text
                            ? strings_of(bytes, sizes, static_cast<std::size_t>(width), static_cast<std::size_t>(unit))
                            : Tensor::from_bytes(dtype, sizes, std::as_bytes(std::span(bytes)));
  return is_by_column ? stored.transpose() : stored;
}

Tensor read_npy(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::ostringstream bytes;
  if (!file || !(bytes << file.rdbuf()))
    throw Unusable("cannot read " + in_quotes(path) + ": it is absent, empty or no file");
  return parse_npy(in_quotes(path), std::move(bytes).str());
}

}  // namespace

TestData read_sample(const Model& model, const std::string& path, const std::vector<std::string>& assignments) {
  TestData data;
  const std::vector<ValueInfo> inputs = model.inputs();
  const auto add = [&](const std::string& name, const Tensor& tensor) {
    if (std::ranges::count(inputs, name, &ValueInfo::name) == 0) {
      std::string names;
      for (std::size_t i = 0; i < std::min<std::size_t>(inputs.size(), 8); ++i)
        names += (i > 0 ? ", " : "") + in_quotes(inputs[i].name);
      throw Unusable("the model has no input " + in_quotes(name) + "; it has " + names);
    }
    data.inputs.insert_or_assign(name, tensor);
  };
  if (in_lower_case(path).ends_with(".npy"))
    throw Unusable("--inputs: an .npy file holds no name; give it as --input NAME=" + escape_text(path));
  const bool is_archive = std::filesystem::is_regular_file(path);
  if (is_archive) {
    for (auto& [member, bytes] : unzip(path))
      add(member.substr(0, member.rfind(".npy")),
          parse_npy(in_quotes(member) + " in " + in_quotes(path), std::move(bytes)));
  } else if (!path.empty()) {
    data = load_test_data(model, path);
  }
  if (!path.empty() && data.inputs.empty() && !inputs.empty())
    throw Unusable(in_quotes(path) +
                   (is_archive ? " holds no array" : " has no input_0.pb; name the folder that holds it"));
  for (const std::string& text : assignments) {
    const Assignment given("--input", text, "NAME=FILE.npy");
    add(given.name, read_npy(given.value));
  }
  // What the folder expects no longer holds for other inputs.
  if (!assignments.empty()) data.outputs.clear();
  return data;
}

}  // namespace onnxdet::cli
