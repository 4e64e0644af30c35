#include "onnxdet/load/load.hpp"

#include <cstdint>
#include <string>
#include <vector>

#include "onnxdet/base/limits.hpp"
#include "onnxdet/compare/canonicalize.hpp"
#include "onnxdet/transform/infer.hpp"
#include "text_proto.hpp"

using namespace onnxdet;
using namespace proto_tests;
using Catch::Contains;
using Catch::StartsWith;

namespace {

/// Loads the proto, and requires that it is written back to the same bytes.
Model lossless(const onnx::ModelProto& proto) {
  Model model = from_proto(proto);
  REQUIRE(to_proto(model).DebugString() == proto.DebugString());
  REQUIRE(model.serialize() == proto.SerializeAsString());
  return model;
}

const detail::GraphData& main_graph(const Model& model) { return model.data().graphs[model.data().main]; }

std::string branch(const std::string& graph) {
  return "node { op_type: 'If' output: 'y' attribute { name: 'then_branch' type: GRAPH g { " + graph + "} } } ";
}

onnx::ModelProto nested_graphs(int depth) {
  onnx::ModelProto model = model_of("");
  onnx::GraphProto* graph = model.mutable_graph();
  for (int level = 0; level < depth; ++level) {
    onnx::AttributeProto* attribute = graph->add_node()->add_attribute();
    attribute->set_name("body");
    attribute->set_type(onnx::AttributeProto::GRAPH);
    graph = attribute->mutable_g();
  }
  return model;
}

Tensor tensor_from(const std::string& text) { return from_proto(parse<onnx::TensorProto>(text)); }

}  // namespace

TEST_CASE("loading keeps what the library does not model") {
  lossless(parse(R"(
    ir_version: 8 producer_name: '' model_version: 0 doc_string: 'model'
    opset_import { version: 13 } opset_import { domain: 'ai.onnx' version: 14 } opset_import { domain: 'local' version: 1 }
    metadata_props { key: 'z' value: '' } metadata_props { key: 'a' value: '1' }
    training_info { algorithm { name: 'step' } }
    functions { name: 'F' domain: 'local' input: 'a' output: 'a' attribute: 'alpha' doc_string: 'function'
      node { op_type: 'Elu' input: 'a' output: 'b' attribute { name: 'alpha' ref_attr_name: 'alpha' type: FLOAT } } }
    graph { name: '' doc_string: 'graph'
      quantization_annotation { tensor_name: 'w' }
      node { op_type: 'X' name: '' domain: '' doc_string: 'node' input: ['x', '', 'w'] output: ['', 'y']
        attribute { name: 't' type: TENSOR doc_string: 'attribute' t { name: 'inner' data_type: 2 raw_data: 'a' } }
        attribute { name: 'k' type: TYPE_PROTO doc_string: 'd' tp { denotation: 'IMAGE' tensor_type { elem_type: 1 } } }
        attribute { name: 'one' type: TYPE_PROTO tp { tensor_type { elem_type: 1 } } type_protos {} }
        attribute { name: 'many' type: TYPE_PROTOS tp {} type_protos { tensor_type { elem_type: 1 } } }
        attribute { name: 'empty' type: STRINGS } attribute { name: 'nothing' } }
      initializer { name: 'w' dims: 1 data_type: 8 string_data: 'text' doc_string: 'weight' data_location: DEFAULT }
      sparse_initializer { dims: 4 values { name: 's' dims: 1 data_type: 2 raw_data: 'v' }
                           indices { name: 'i' dims: 1 data_type: 7 raw_data: '\2\0\0\0\0\0\0\0' } }
      input { name: 'x' doc_string: 'input' type { tensor_type { elem_type: 1 shape {
        dim { dim_value: -1 denotation: 'DATA_BATCH' } dim { dim_param: '' } dim { dim_param: '2*N' } } } } }
      input { name: 'handle' type { opaque_type { name: 'file' } } }
      output { name: 'y' type {} }
      value_info { name: 'stale' type { tensor_type { elem_type: 7 } } } })"));
}

TEST_CASE("an untidy model loads with its meaning") {
  const std::string weight = "initializer { name: 'w' dims: 1 data_type: 2 raw_data: 'a' } ";
  SECTION("-1 is an unknown size") {
    CHECK(lossless(model_of(info("input", "x", {"-1", "3"}))).type_of("x") ==
          Type(DataType::Float, {Dim::unknown(), 3}));
  }
  SECTION("a weight among the inputs is a constant below IR 4, and a default from there on") {
    const std::string graph = weight + info("input", "w", {"N"}, 2);
    CHECK(lossless(model_of(graph, 3)).inputs().empty());
    CHECK(lossless(model_of(graph, 3)).type_of("w") == Type(DataType::UInt8, {1}));
    CHECK(lossless(model_of(graph, 4)).inputs().at(0).type == Type(DataType::UInt8, {"N"}));
  }
  SECTION("a value_info that disagrees is kept, and not believed") {
    const Model model = lossless(model_of(weight + node("Relu", "w", "y") + info("output", "y", {"1"}) +
                                          info("value_info", "y", {"2"}) + info("value_info", "w", {"5"})));
    CHECK(model.type_of("y") == Type(DataType::Float, {1}));
    CHECK(model.type_of("w") == Type(DataType::UInt8, {1}));
  }
  SECTION("check tells of a second declaration that contradicts the first") {
    const auto findings = [&](const std::string& second) {
      std::string all;
      for (const Finding& finding : check(from_proto(model_of(weight + info("input", "x", {"1"}) + second))))
        all += to_string(finding);
      return all;
    };
    CHECK(findings(info("value_info", "x", {"N"})).empty());
    CHECK_THAT(findings(info("value_info", "x", {"2"})), StartsWith("warning") && Contains("float[2]"));
    CHECK_THAT(findings(info("output", "x", {"1"}, 7)), Contains("int64[1]"));
    CHECK_THAT(findings(info("value_info", "w", {"1"})), StartsWith("error") && Contains("uint8[1]"));
  }
  SECTION("an output that contradicts its weight does not grow the file with each load") {
    const Model once = from_proto(model_of(weight + info("output", "w", {"5"})));
    CHECK_THAT(to_string(check(lossless(to_proto(once))).at(0)), Contains("float[5]"));
  }
  SECTION("an input of an unknown type takes none from an output of its name") {
    const Model model = from_proto(model_of("input { name: 'x' type { map_type {} } } " + info("output", "x", {"1"})));
    CHECK_FALSE(model.inputs().at(0).type);
  }
  SECTION("an attribute without a type has that of its value") {
    CHECK(from_proto(parse<onnx::AttributeProto>("name: 'perm' ints: [1, 0]")) == Attribute("perm", {1, 0}));
  }
}

TEST_CASE("names resolve as ONNX scopes them") {
  const auto input_of = [](const Model& model, detail::NodeId node) {
    return model.data().values[model.data().inputs_of(node)[0]];
  };
  const auto branch_nodes = [](const Model& model, std::size_t holder) {
    const detail::ModelData& data = model.data();
    return data.graphs[data.attributes_of(main_graph(model).nodes[holder])[0].subgraphs()[0].id].nodes;
  };
  SECTION("unsorted, undefined and twice defined") {
    const Model model =
        lossless(model_of(node("A", "b", "c") + node("B", "missing", "b") + node("C", "b", "b") + node("D", "b", "d")));
    const std::vector<detail::NodeId>& nodes = main_graph(model).nodes;
    CHECK(input_of(model, nodes[0]).producer == nodes[1]);
    CHECK(input_of(model, nodes[1]).kind == detail::ValueKind::Unproduced);
    CHECK(input_of(model, nodes[2]).producer == nodes[1]);
    CHECK(input_of(model, nodes[3]).producer == nodes[2]);
  }
  SECTION("a subgraph sees outer names, and its own do not leak") {
    const Model model =
        lossless(model_of(node("A", "x", "a") + branch(node("B", "a", "inner")) + node("C", "inner", "c")));
    CHECK(input_of(model, branch_nodes(model, 1)[0]).producer == main_graph(model).nodes[0]);
    CHECK(input_of(model, main_graph(model).nodes[2]).kind == detail::ValueKind::Unproduced);
  }
  SECTION("a subgraph may use a name that its outer graph defines only later") {
    const Model model = lossless(model_of(branch(node("B", "y", "z") + node("A", "x", "y"))));
    CHECK(input_of(model, branch_nodes(model, 0)[0]).producer == branch_nodes(model, 0)[1]);
  }
}

TEST_CASE("typed tensor data becomes raw data") {
  const auto raw = [](const std::string& text) { return std::string(to_proto(tensor_from(text)).raw_data()); };
  CHECK(tensor_from("dims: 2 data_type: 1 float_data: [1.5, -2]") == Tensor::of({1.5F, -2.0F}));
  CHECK(tensor_from("data_type: 11 double_data: 0.1") == Tensor::scalar(0.1));
  CHECK(tensor_from("dims: 1 data_type: 5 int32_data: -2") == Tensor::of({std::int16_t{-2}}));
  CHECK(tensor_from("dims: 1 data_type: 12 uint64_data: 4000000000") == Tensor::of({4000000000U}));
  CHECK(tensor_from("dims: 2 data_type: 9 int32_data: [0, 256]") == Tensor::of({false, true}));
  CHECK(raw("dims: 3 data_type: 22 int32_data: [225, 3]") == "\xE1\x03");
  CHECK(raw("data_type: 14 float_data: [1, 2]") == std::string("\0\0\x80\x3F\0\0\0\x40", 8));
}

TEST_CASE("a bad tensor is refused by name") {
  for (const std::string fields :
       {"dims: 2 data_type: 1 raw_data: 'abcd'", "dims: 2 data_type: 7 int64_data: 1", "dims: -1 data_type: 1",
        "data_type: 999", "dims: 2 data_type: 8 string_data: 'a'", "data_type: 1 raw_data: 'abcd' float_data: 1",
        "dims: 0 data_type: 1 int64_data: 1", "dims: [4294967296, 4294967296] data_type: 1",
        "dims: 1000000000000 data_type: 8",
        "data_type: 1 data_location: EXTERNAL external_data { key: 'location' value: 'w.bin' }"}) {
    CHECK_THAT(refusal([&] { from_proto(model_of("initializer { name: 'w' " + fields + " }")); }),
               Contains("initializer 'w': "));
  }
}

TEST_CASE("types, tensors and attributes convert both ways") {
  const Type map = Type::map(DataType::String, {DataType::Float, {}});
  for (const Type& type : {Type(DataType::Int4, {"N", 0, Dim::unknown()}), Type(DataType::Bool, Shape::unranked()),
                           Type::sparse(DataType::Float, {3}), Type::optional(Type::sequence(map))}) {
    CHECK(from_proto(to_proto(type)) == type);
  }
  CHECK(to_proto(map).map_type().value_type().tensor_type().has_shape());
  CHECK_THAT(refusal([] { from_proto(parse<onnx::TypeProto>("sequence_type {}")); }), StartsWith("TypeMismatch"));

  const Tensor words = Tensor::of({"a", ""});
  const SparseTensor sparse(Tensor::of({2.0F}), Tensor::of({std::int64_t{1}}), {2, 2});
  CHECK(to_proto(words, "words").name() == "words");
  CHECK(from_proto(to_proto(sparse, "s")) == sparse);
  const std::vector<Attribute> attributes{{"a", -1},
                                          {"a", 0.5F},
                                          {"a", ""},
                                          {"a", words},
                                          {"a", sparse},
                                          {"a", map},
                                          {"a", {1, -300}},
                                          {"a", {0.5, -0.0}},
                                          {"a", {"x", "y"}},
                                          {"a", std::vector{words, words}},
                                          {"a", std::vector{sparse}},
                                          {"a", std::vector{map}},
                                          {"a", AttributeReference{"b", AttributeKind::Graph}}};
  for (const Attribute& attribute : attributes) {
    CHECK(static_cast<int>(to_proto(attribute).type()) == static_cast<int>(attribute.kind()));
    CHECK(from_proto(to_proto(attribute)) == attribute);
  }
  CHECK_THAT(refusal([] { from_proto(parse<onnx::AttributeProto>("name: 'body' g {}")); }), Contains("subgraph"));
}

TEST_CASE("the streamed bytes are the serialized ones, wherever the buffer ends") {
  for (std::size_t padding = 0; padding < 24; ++padding) {
    onnx::ModelProto proto = model_of("node { op_type: 'X' attribute { name: 'a' type: INTS } }");
    proto.set_doc_string(std::string(65500 + padding, 'd'));
    for (int i = 0; i < 20; ++i) proto.mutable_graph()->mutable_node(0)->mutable_attribute(0)->add_ints(-i);
    proto.mutable_graph()->set_doc_string(std::string(65530 + padding, 'g'));
    CHECK(from_proto(proto).digest() == detail::hash128(proto.SerializeAsString()));
  }
}

TEST_CASE("bytes that are not a model are refused with the cause") {
  const auto cause = [](const std::string& bytes) { return refusal([&] { deserialize(bytes); }); };
  CHECK_THAT(cause(""), Contains("empty"));
  CHECK_THAT(cause("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"), Contains("Git LFS"));
  CHECK_THAT(cause("<!DOCTYPE html>\n<html>"), Contains("web page"));
  CHECK_THAT(cause("PK\x03\x04..."), Contains("zip"));
  CHECK_THAT(cause("{\"graph\": {}}"), Contains("text"));
  CHECK_THAT(cause(std::string(100, '\0')), Contains("damaged"));
  CHECK_THAT(refusal([] { load("no/such.onnx"); }), StartsWith("Io: cannot load 'no/such.onnx': "));

  onnx::ModelProto proto = model_of(node("Relu", "x", "y") + info("input", "x", {"N"}));
  proto.clear_opset_import();
  const std::string whole = proto.SerializeAsString();
  for (std::size_t size = 1; size < whole.size(); ++size) CHECK_THAT(cause(whole.substr(0, size)), Contains("cut off"));
}

TEST_CASE("nesting is refused past its limit") {
  lossless(nested_graphs(limits::subgraph_depth));
  for (const int depth : {limits::subgraph_depth + 1, 100}) {
    CHECK_THAT(refusal([&] { from_proto(nested_graphs(depth)); }), StartsWith("LimitExceeded"));
    CHECK_THAT(refusal([&] { deserialize(nested_graphs(depth).SerializeAsString()); }), StartsWith("LimitExceeded"));
  }
}

TEST_CASE("names_in finds every name") {
  const onnx::ModelProto model =
      model_of(info("input", "a", {}) + info("value_info", "b", {}) +
               "initializer { name: 'c' } sparse_initializer { values { name: 'd' } } node { name: 'e' input: '' } " +
               branch(node("Relu", "a", "f")));
  CHECK(names_in(model.graph()) == std::vector<std::string>{"a", "b", "c", "d", "e", "f", "y"});
}

TEST_CASE("canonicalize refuses a Constant that tidying would turn into a weight") {
  for (const std::string empty : {"input: ''", "output: ''", "attribute { name: 'value_ints' }"}) {
    const Model model = from_proto(model_of("node { op_type: 'Constant' output: 'c' " + empty +
                                            " attribute { name: 'value_float' type: FLOAT f: 1 } } " +
                                            node("Neg", "c", "y") + info("output", "y", {})));
    CHECK_REFUSED(canonicalize(model), InvalidModel, "the Constant that produces 'c' has an empty");
  }
}
