// Converts the JSON of an XGBoost, LightGBM or CatBoost model to ONNX, and prints the model's digest.
#include <CLI/CLI.hpp>
#include <exception>
#include <fstream>
#include <iostream>

#include "booster.hpp"

namespace {

/// Each library saves in a form of its own by default, and must be asked for JSON.
void refuse_other_forms(const std::string& path) {
  std::string start(5, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("{L") || start.starts_with("{i") || start.starts_with("binf"))
    throw std::runtime_error(
        "this is XGBoost's binary form, such as .ubj; call save_model with a name that ends in .json");
  if (start == "tree\n" || start == "tree\r")
    throw std::runtime_error("this is LightGBM's text form; write json.dump(booster.dump_model(), file) instead");
  if (start.starts_with("CBM1"))
    throw std::runtime_error("this is CatBoost's binary form; call save_model with format='json'");
}

boosting::Booster read(const std::string& path) {
  refuse_other_forms(path);
  const nlohmann::json json = nlohmann::json::parse(std::ifstream(path, std::ios::binary));
  const example::Field file(json);
  if (file.has("learner")) return boosting::read_xgboost(file);
  if (file.has("tree_info")) return boosting::read_lightgbm(file);
  if (file.has("features_info")) return boosting::read_catboost(file);
  throw std::runtime_error("this is not from XGBoost's or CatBoost's save_model, or LightGBM's dump_model");
}

int run(int argc, char** argv) {
  std::string input;
  std::string output;
  int ml_version = 3;
  bool doubles = false;
  CLI::App app("Converts an XGBoost, LightGBM or CatBoost model to ONNX");
  app.add_option("MODEL.json", input)->required()->check(CLI::ExistingFile);
  app.add_option("MODEL.onnx", output)->required();
  app.add_option("--ml", ml_version, "The version of ai.onnx.ml, by default 3")->check(CLI::Range(1, 5));
  app.add_flag("--double", doubles, "The rows and results are doubles, not floats");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const auto dtype = doubles ? onnxdet::DataType::Double : onnxdet::DataType::Float;
  const onnxdet::Model model = boosting::convert(read(input), dtype, ml_version);
  model.save(output);
  std::cout << model.digest() << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const nlohmann::json::exception& error) {
    std::cerr << "error: the file is not JSON in UTF-8: " << onnxdet::escape_text(error.what()) << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
