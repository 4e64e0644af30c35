// oracle_indexing FOLDER: builds each expression that FOLDER/cases.json describes, and saves it as
// FOLDER/<number>.onnx.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "onnxdet/onnxdet.hpp"

namespace {

using namespace onnxdet;
using Json = nlohmann::json;

Shape shape_from(const Json& sizes) {
  std::vector<Dim> dims;
  for (const Json& size : sizes)
    dims.push_back(size.is_null() ? Dim::unknown() : size.is_string() ? Dim(size.get<std::string>()) : size.get<int>());
  return dims;
}

class Expression {
 public:
  explicit Expression(const Json& description) : g_("indexing", {.opset = description["opset"]}) {
    for (const Json& input : description["inputs"]) {
      const Type type(data_type_from_code(input["type"]).value(), shape_from(input["shape"]));
      inputs_.emplace(input["name"], g_.add_input(input["name"].get<std::string>(), type));
    }
    g_.add_output("y", description.contains("operator") ? apply(description) : index(description));
  }

  Model model() const { return g_.finish(); }

 private:
  Value apply(const Json& description) const {
    const Value a = inputs_.at("a");
    if (description["operator"] == "~") return ~a;
    if (description["operator"] == "!") return !a;
    const auto combine = [&, name = description["operator"].get<std::string>()](const auto& left, const auto& right) {
      if (name == "<") return left < right;
      if (name == "<=") return left <= right;
      if (name == ">") return left > right;
      if (name == ">=") return left >= right;
      if (name == "==") return left == right;
      if (name == "!=") return left != right;
      if (name == "%") return left % right;
      return name == "&" ? left & right : name == "|" ? left | right : left ^ right;
    };
    if (description.contains("left")) return combine(description["left"].get<int>(), a);
    return description.contains("right") ? combine(a, description["right"].get<int>()) : combine(a, inputs_.at("b"));
  }

  Value index(const Json& description) const {
    std::vector<Index> indices;
    for (const Json& item : description["items"]) indices.push_back(index_from(item));
    const Value x = inputs_.at("x");
    if (!description.contains("update")) return x(indices);
    const Json& update = description["update"];
    return x.at(indices).set(update.is_string() ? Operand(inputs_.at(update)) : Operand(update.get<int>()));
  }

  SliceBound bound_from(const Json& bound) const {
    if (bound.is_null()) return {};
    if (bound.is_number()) return bound.get<std::int64_t>();
    if (bound.is_string()) return inputs_.at(bound);
    const Value x = inputs_.at("x");
    const int axis = bound["size"];
    if (x.shape()[axis].is_unknown() || bound["plus"] == 0) return x.size(axis);
    return x.shape()[axis] + bound["plus"].get<int>();
  }

  Index index_from(const Json& item) const {
    if (item.is_null()) return newaxis;
    if (item.is_number()) return item.get<int>();
    if (item.is_string()) return item == "..." ? Index(ellipsis) : Index(inputs_.at(item));
    if (item.is_array()) return slice(bound_from(item[0]), bound_from(item[1]), bound_from(item[2]));
    const Tensor numbers = Tensor::of(item["numbers"].get<std::vector<std::int64_t>>(), shape_from(item["shape"]));
    return item["is_mask"] ? numbers.cast(DataType::Bool) : numbers;
  }

  GraphBuilder g_;
  std::map<std::string, Value> inputs_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  int number = 0;
  for (const Json& description : Json::parse(std::ifstream(folder / "cases.json"))) {
    try {
      std::ofstream(folder / (std::to_string(number) + ".onnx"), std::ios::binary)
          << Expression(description).model().serialize();
    } catch (const Error& error) {
      std::cout << description << ": " << error.what() << '\n';
    }
    ++number;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
