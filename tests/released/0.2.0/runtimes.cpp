// Forests, targets, and operators of other domains.
#include <onnxdet/edit.hpp>
#include <onnxdet/forest.hpp>
#include <onnxdet/onnxdet.hpp>
#include <onnxdet/onnxruntime.hpp>
#include <onnxdet/simplify.hpp>
#include <onnxdet/targeting.hpp>
#include <string>

#include "show.hpp"

using namespace onnxdet;

namespace {

Forest churn(double threshold = 0.1) {
  using enum Forest::Comparison;
  Forest forest{.base_values = {-0.2}, .transform = Forest::Transform::Logistic};
  forest.trees.push_back({
      .splits = {{.id = 0, .feature = 0, .threshold = threshold, .if_true = 1, .if_false = 2, .missing_is_true = true},
                 {.id = 2, .feature = 1, .comparison = OneOf, .categories = {0, 2}, .if_true = 3, .if_false = 4}},
      .leaves = {{1, {-0.7}}, {3, {0.4}}, {4, {1.1}}},
  });
  return forest;
}

Model scores_of(const Forest& forest, int version, DataType dtype = DataType::Float) {
  GraphBuilder g("scores");
  if (version != 0) g.import_domain("ai.onnx.ml", version);
  g.add_output("scores", predict_scores(g.add_input("rows", {dtype, {"N", 2}}), forest));
  return g.finish();
}

}  // namespace

Model forest_model(int version, double threshold) {
  GraphBuilder g("churn");
  g.import_domain("ai.onnx.ml", version);
  const Value rows = g.add_input("rows", {DataType::Float, {"N", 2}});
  const auto [labels, probabilities] = predict_classes(rows, churn(threshold), Tensor::of({"stays", "leaves"}));
  g.add_output("label", labels);
  g.add_output("probabilities", probabilities);
  return g.finish();
}

Model masks_model() {
  GraphBuilder g("masks", {.opset = 23});
  const Value mask = g.add_input("mask", {DataType::Bool, {"N"}});
  g.add_output("y", op::Where(mask, mask, false));
  return g.finish();
}

Model contrib_model() {
  GraphBuilder g("block");
  Value x = g.add_input("x", {DataType::Float, {"batch", "sequence", 64}});
  Value levels = g.add_input("levels", {DataType::UInt8, {256, 2, 16}});
  Value scales = g.add_input("scales", {DataType::Float, {256, 2}});
  g.add_output("y", contrib::FastGelu(contrib::MatMulNBits(x, levels, scales, /*k=*/64, /*n=*/256, /*block_size=*/32)));
  return g.finish();
}

void show_forests() {
  for (const int version : {0, 1, 3, 4, 5})
    std::cout << version << ' ' << fingerprint(scores_of(churn(), version)) << '\n';
  SHOW(fingerprint(convert_opset(forest_model(3, 0.1), 5, "ai.onnx.ml")));
  SHOW(fingerprint(convert_opset(forest_model(5, 0.1), 3, "ai.onnx.ml")));

  using C = Forest::Comparison;
  Forest wide{.outputs = 3, .base_values = {0.5, 0, -1}};
  for (const C comparison : {C::LessOrEqual, C::Less, C::GreaterOrEqual, C::Greater, C::Equal, C::NotEqual}) {
    const Forest::Split split{.id = 9, .comparison = comparison, .threshold = 2.5, .if_true = 4, .if_false = 7};
    wide.trees.push_back(Forest::Tree{
        .splits = {split}, .leaves = {Forest::Leaf{.id = 4, .values = {1, 2}}, {7, {3, 4}}}, .first_output = 1});
  }
  using A = Forest::Aggregation;
  for (const A aggregation : {A::Sum, A::Mean, A::Minimum, A::Maximum}) {
    wide.aggregation = aggregation;
    std::cout << fingerprint(scores_of(wide, 3)) << ' ' << fingerprint(scores_of(wide, 5)) << '\n';
  }
  SHOW(fingerprint(scores_of(wide, 5, DataType::Double)));
  using T = Forest::Transform;
  for (const T transform : {T::None, T::Logistic, T::Softmax, T::Exp, T::SoftmaxZero}) {
    wide.transform = transform;
    SHOW(fingerprint(scores_of(wide, 3)));
  }
  wide.transform = T::Probit;
  SHOW(*scores_of(wide, 3).type_of("scores"));
  wide.trees[1].splits[0].if_true = 12;
  SHOW_REFUSAL(scores_of(wide, 3));

  GraphBuilder table("tickets");
  const Value age = table.add_input("age", {DataType::Float, {"N", 1}});
  const Value plan = table.add_input("plan", {DataType::String, {"N", 1}});
  const Value message = table.add_input("message", {DataType::String, {"N"}});
  const Value code = op::LabelEncoder(plan, {.keys_strings = {"free", "team", "pro"}, .values_int64s = {0, 1, 2}});
  const Value counts = op::TfIdfVectorizer(op::StringSplit(message).y, 1, 0, 1, "TF", {0}, {0, 1},
                                           {.pool_strings = {"refund", "cancel"}});
  const Value features = op::Concat({age, op::Cast(code, DataType::Float), counts}, 1);
  SHOW(features.shape());
  const auto [labels, probabilities] = predict_classes(features, churn());
  table.add_output("label", labels);
  table.add_output("risk", probabilities);
  SHOW(fingerprint(table.finish()));
}

void show_targets() {
  for (const char* release : {"1.16", "1.17", "1.18", "1.19", "1.20", "1.21", "1.22", "1.24", "1.26"}) {
    const Target each = onnxruntime_cpu(release);
    std::cout << release << ' ' << *each.opset("") << ' ' << *each.opset("ai.onnx.ml") << ' ' << each.ir_version()
              << '\n';
  }
  SHOW(onnxruntime_cpu_releases().size() >= 9);
  SHOW_REFUSAL(onnxruntime_cpu("0.1"));

  const Target target = onnxruntime_cpu("1.20");
  GraphBuilder g("scores", BuilderOptions{.opset = 21, .target = target});
  g.add_output("y", op::Relu(g.add_input("small", {DataType::Int16, {"N"}})));
  SHOW(g.finish().node_count());
  SHOW(fingerprint(g.finish()));
  SHOW_REFUSAL(op::Erf(g.add_input("precise", {DataType::Double, {"N"}})));
  SHOW_REFUSAL(GraphBuilder("new", {.opset = 23, .target = target}));
  SHOW(static_cast<int>(ErrorCode::UnsupportedByTarget));
  SHOW(static_cast<int>(ErrorCode::RunFailed));

  SHOW(check(masks_model(), target).size());
  const ConvertResult fitted = convert(masks_model(), {.target = target});
  SHOW(fitted.notes.empty());
  SHOW(*fitted.model.opset());
  SHOW(check(fitted.model, target).empty());
  SHOW(check(simplify(fitted.model, {.target = target}).model, target).empty());
  SHOW(*convert(masks_model(), {.opset = 17, .target = target}).model.opset());

  const Model built = g.finish();
  Editor edit(built, {.target = target});
  edit.replace(built.value("y"), op::Relu(edit[built.value("y")]));
  SHOW(check(edit.finish(), target).empty());

  const Target chip = make_target({
      .name = "the chip",
      .opset = 20,
      .kernels = {{"Add Mul Div MatMul Relu Tanh Softmax", {DataType::Float16, DataType::Float}},
                  {"Reshape Transpose Concat Cast"},
                  {"Conv",
                   {DataType::Float16},
                   [](const InferenceContext& node) {
                     return node.int_attribute("group") == 1 ? "" : "has no grouped Conv";
                   }}},
  });
  GraphBuilder on_chip("block", {.opset = 20, .target = chip});
  on_chip.add_output("y", op::Gelu(on_chip.add_input("x", {DataType::Float16, {1, 64}}), {.approximate = "tanh"}));
  SHOW(fingerprint(on_chip.finish()));
  SHOW_REFUSAL(op::Conv(on_chip.add_input("image", {DataType::Float16, {1, 2, 4}}),
                        on_chip.add_input("filters", {DataType::Float16, {2, 1, 1}}), {.group = 2}));

  GraphBuilder plain("same");
  const Value image = plain.add_input("image", {DataType::Float, {"N", 3, "H", "W"}});
  const Value filters = plain.add_input("filters", {DataType::Float, {8, 3, 3, 3}});
  const Value features = op::Conv(pad_same(image, {3, 3}, {.strides = {2, 2}}), filters, {.strides = {2, 2}});
  SHOW(features.shape()[2] == (Dim("H") + 1) / 2);
  plain.add_output("features", features);
  plain.add_output("padded", pad_same(image, {2, 2}, {.value = -1}));
  SHOW(fingerprint(plain.finish()));
}

void show_operator_libraries() {
  const OperatorLibrary& operators = onnxruntime_operators();
  const Model model = contrib_model();
  SHOW(*model.type_of("y"));
  SHOW(check(model, operators).empty());
  SHOW(fingerprint(convert_opset(model, 17, "", operators)));
  SHOW(fingerprint(canonicalize(model, operators).model));
  SHOW(simplify(model, {.operators = operators}).model.node_count() <= 2);
  SHOW(Editor(model, {.operators = operators}).finish().digest() == model.digest());

  const CustomOperator twice{.domain = "com.example",
                             .name = "Twice",
                             .inputs = {{"X", TypeSet::of({DataType::Float}), "T"}},
                             .outputs = {{"Y", {}, "T"}},
                             .rule = [](InferenceContext& node) { node.set_shape(0, {node.shape(0)[0] * 2}); }};
  const OperatorLibrary mine{twice};
  SHOW(mine.contains("com.example", "Twice") && !mine.contains("com.microsoft", "FastGelu"));
  GraphBuilder g("both");
  g.import_domain("com.example", 1);
  g.register_operators(mine + operators);
  const Value y = g.call({"com.example", "Twice"}, {g.add_input("x", {DataType::Float, {"N"}})});
  g.add_output("y", contrib::FastGelu(y));
  SHOW(*infer(g.finish(), mine + operators).type_of("y"));
  SHOW(fingerprint(g.finish()));
}
