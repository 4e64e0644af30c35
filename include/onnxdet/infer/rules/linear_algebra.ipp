// Products of matrices and tensors.
#pragma once

#include <algorithm>
#include <string>

#include "onnxdet/infer/common.hpp"
#include "onnxdet/infer/rules/families.hpp"
#include "onnxdet/infer/values.hpp"

namespace onnxdet::inline v1::detail {
namespace linear_algebra {

inline void matmul(InferenceContext& node) { node.set_shape(0, matmul_shape(node.shape(0), node.shape(1))); }

inline Shape gemm_operand(const InferenceContext& node, std::size_t input, std::string_view transposed) {
  const Shape matrix = require_rank(node, input, 2);
  return node.int_attribute(transposed) != 0 ? Shape{matrix[1], matrix[0]} : matrix;
}

inline void gemm(InferenceContext& node) {
  const Shape a = gemm_operand(node, 0, "transA");
  const Shape product = matmul_shape(a, gemm_operand(node, 1, "transB"));
  require_broadcast_to(node, 2, product);
  node.set_shape(0, product);
}

inline void det(InferenceContext& node) {
  const Shape& input = node.shape(0);
  if (!input.is_ranked()) return node.set_shape(0, input);
  if (input.rank() < 2 || proven_different(input[-1], input[-2])) {
    fail(ErrorCode::ShapeMismatch, {node.input_name(0), " must end in a square matrix, but has shape ", input});
  }
  node.set_shape(0, std::vector<Dim>(input.begin(), input.end() - 2));
}

/// Works out an Einsum. Within a term, one '.' stands for the ellipsis.
class Contraction {
 public:
  explicit Contraction(const InferenceContext& node) : node_(node), equation_(node.string_attribute("equation")) {}

  Shape result() {
    std::string compact;
    for (const char c : equation_) {
      if (c != ' ') compact += c;
    }
    const std::size_t arrow = compact.find("->");
    std::string_view inputs = std::string_view(compact).substr(0, arrow);
    const auto terms = static_cast<std::size_t>(std::count(inputs.begin(), inputs.end(), ',')) + 1;
    if (terms != node_.input_count()) refuse({"has ", terms, " terms for ", node_.input_count(), " inputs"});
    for (std::size_t input = 0; input < terms; ++input) {
      const std::size_t end = std::min(inputs.find(','), inputs.size());
      bind(input, parse(inputs.substr(0, end)));
      inputs.remove_prefix(std::min(end + 1, inputs.size()));
    }
    return shape_of(arrow == std::string::npos ? implicit_output()
                                               : parse(std::string_view(compact).substr(arrow + 2)));
  }

 private:
  static constexpr std::size_t letters = 'z' + 1;

  static std::size_t slot(char letter) { return static_cast<unsigned char>(letter); }

  [[noreturn]] void refuse(Pieces problem) const {
    fail(ErrorCode::InvalidAttribute, {"attribute 'equation' is ", quote(equation_), ", which ", text(problem)});
  }

  std::string parse(std::string_view term) const {
    std::string labels;
    for (std::size_t i = 0; i < term.size(); ++i) {
      const char c = term[i];
      if (term.substr(i, 3) == "..." && labels.find('.') == std::string::npos) {
        i += 2;
      } else if ((c < 'a' || c > 'z') && (c < 'A' || c > 'Z')) {
        refuse({"has a term that is not letters with at most one ellipsis: ", quote(term)});
      }
      labels += c;
    }
    return labels;
  }

  void bind(std::size_t input, const std::string& labels) {
    const bool open = labels.find('.') != std::string::npos;
    const std::size_t named = labels.size() - (open ? 1 : 0);
    const bool ranked = node_.shape(input).is_ranked();
    const Shape shape = ranked ? node_.shape(input) : Shape::of_rank(named);
    if (open ? shape.rank() < named : shape.rank() != named) {
      fail(ErrorCode::ShapeMismatch, {"the equation ", quote(equation_), " names ", named, " axes of ",
                                      node_.input_name(input), ", which has shape ", shape});
    }
    auto dim = shape.begin();
    for (const char label : labels) {
      if (label == '.') {
        const auto end = dim + static_cast<std::ptrdiff_t>(shape.rank() - named);
        if (ranked && std::exchange(ellipsis_rank_, shape.rank() - named).value_or(shape.rank() - named) !=
                          shape.rank() - named) {
          fail(ErrorCode::ShapeMismatch,
               {"the ellipsis of the equation ", quote(equation_), " stands for another number of axes in ",
                node_.input_name(input), ", which has shape ", shape, ", than before"});
        }
        batch_ = broadcast(batch_, ranked ? Shape(std::vector<Dim>(dim, end)) : Shape::unranked());
        dim = end;
        continue;
      }
      Dim& size = sizes_[slot(label)];
      if (size.is_static() && dim->is_static() && size != *dim && size != 1 && *dim != 1) {
        fail(ErrorCode::ShapeMismatch, {"the equation ", quote(equation_), " gives ", label, " the size ", size,
                                        ", but ", node_.input_name(input), " has shape ", shape});
      }
      size = broadcast({size}, {*dim++})[0];
      ++uses_[slot(label)];
    }
  }

  std::string implicit_output() const {
    std::string labels = ".";
    for (char label = 'A'; label <= 'z'; ++label) {
      if (uses_[slot(label)] == 1) labels += label;
    }
    return labels;
  }

  Shape shape_of(const std::string& labels) const {
    std::vector<Dim> dims;
    for (const char label : labels) {
      if (label == '.') {
        if (!batch_.is_ranked()) return batch_;
        dims.insert(dims.end(), batch_.begin(), batch_.end());
        continue;
      }
      if (uses_[slot(label)] == 0) refuse({"has ", label, " in its output but in no input"});
      if (labels.find(label) != labels.rfind(label)) refuse({"has ", label, " twice in its output"});
      dims.push_back(sizes_[slot(label)]);
    }
    return dims;
  }

  const InferenceContext& node_;
  std::string_view equation_;
  std::vector<Dim> sizes_ = std::vector<Dim>(letters, 1);
  std::size_t uses_[letters] = {};
  Shape batch_{};
  std::optional<std::size_t> ellipsis_rank_;
};

inline void einsum(InferenceContext& node) { node.set_shape(0, Contraction(node).result()); }

inline constexpr RuleEntry rules[] = {{"Det", det}, {"Einsum", einsum}, {"Gemm", gemm}, {"MatMul", matmul}};

}  // namespace linear_algebra

ONNXDET_API RuleTable linear_algebra_rules() { return linear_algebra::rules; }

}  // namespace onnxdet::inline v1::detail
