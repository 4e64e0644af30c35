// The types that need no builder, and the ways in which a program may hold them.
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <onnxdet/converter.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "show.hpp"

using namespace onnxdet;

static_assert(ONNXDET_VERSION_MAJOR >= 0 && ONNXDET_VERSION_MINOR >= 0 && ONNXDET_VERSION_PATCH >= 0);
static_assert(std::is_same_v<onnxdet::v1::Dim, Dim> && std::is_base_of_v<std::runtime_error, Error>);
static_assert(data_type_of<const float&> == DataType::Float && data_type_from_code(7) == DataType::Int64);
static_assert(bit_width(DataType::Int4) == 4 && is_floating(DataType::BFloat16) && !is_integer(DataType::Bool));
static_assert(SourceLocation::current().line == __LINE__ && SourceLocation{"file", 3}.file[0] == 'f');

// A limit may rise.
static_assert(limits::subgraph_depth >= 30 && limits::call_depth >= 128 && limits::inference_passes >= 64);
static_assert(limits::inlined_nodes >= 10'000'000 && limits::imports >= 1024 && limits::type_depth >= 16);
static_assert(limits::rank >= 64 && limits::model_bytes >= 2'147'483'631 && limits::expression_length >= 256);
static_assert(limits::call_outputs >= 1U << 20U && limits::tracked_elements >= 128);

constexpr TypeSet floats = TypeSet::of({DataType::Float, DataType::Double});
const Parameter positional{"X", floats, "T", Arity::Optional};

namespace {

template <class Enum>
void show_numbers(std::initializer_list<Enum> enumerators) {
  for (const Enum enumerator : enumerators) std::cout << static_cast<int>(enumerator) << ' ';
  std::cout << '\n';
}

void show_enumerations() {
  using D = DataType;
  SHOW_EACH(std::array{
      D::Float,      D::UInt8,      D::Int8,         D::UInt16,         D::Int16,      D::Int32,          D::Int64,
      D::String,     D::Bool,       D::Float16,      D::Double,         D::UInt32,     D::UInt64,         D::Complex64,
      D::Complex128, D::BFloat16,   D::Float8E4M3FN, D::Float8E4M3FNUZ, D::Float8E5M2, D::Float8E5M2FNUZ, D::UInt4,
      D::Int4,       D::Float4E2M1, D::Float8E8M0,   D::UInt2,          D::Int2});
  using E = ErrorCode;
  for (const E code :
       {E::InvalidArgument, E::InvalidName, E::DuplicateName, E::InvalidValue, E::UnknownOperator, E::WrongArity,
        E::InvalidAttribute, E::TypeMismatch, E::ShapeMismatch, E::InvalidTensor, E::LossyLiteral, E::UnsupportedOpset,
        E::InvalidFunction, E::LimitExceeded, E::InvalidModel, E::Io}) {
    std::cout << static_cast<int>(code) << ' ' << to_string(code) << '\n';
  }
  using A = AttributeKind;
  show_numbers({A::Absent, A::Float, A::Int, A::String, A::Tensor, A::Graph, A::Floats, A::Ints, A::Strings, A::Tensors,
                A::Graphs, A::SparseTensor, A::SparseTensors, A::Type, A::Types});
  show_numbers({TypeKind::Tensor, TypeKind::SparseTensor, TypeKind::Sequence, TypeKind::Map, TypeKind::Optional});
  show_numbers({Arity::Required, Arity::Optional, Arity::OneOrMore, Arity::ZeroOrMore});
  show_numbers({Presence::Optional, Presence::Required, Presence::Defaulted});
  SHOW(Error(E::Io, "text").what());
  SHOW(SourceLocation{"converter.cpp", 42});
}

void show_dims_and_shapes() {
  const Dim n = "N";
  const Dim m = std::string("M");
  SHOW_EACH(std::array{n + 1, 2 * n - m, n * m / 2, minimum(n, 3), maximum(n, m), Dim::unknown(), Dim::integer(-1)});
  SHOW_EACH(std::array{n.is_static(), n.is_symbolic(), n.is_symbol(), n.is_unknown(), bool(n == m), bool(Dim(3) == 3),
                       bool(n != 3)});
  SHOW((n + m).expression());
  SHOW_EACH((n + m).symbols());
  SHOW((n * m).substitute([](std::string_view symbol) { return Dim(symbol == "N" ? 2 : 5); }).size());
  SHOW_REFUSAL(n.size());

  const Shape shape{n, 3, std::string_view("K")};
  const std::vector<Dim>& dims = shape.dims();
  SHOW_EACH(shape);
  SHOW_EACH(std::array{Shape(dims), Shape(std::list<int>{1, 2}), Shape{}, Shape::unranked(), Shape::of_rank(2)});
  SHOW_EACH(std::array{shape[0], shape[-1], shape[std::size_t{1}], shape.element_count(), Dim(shape.rank())});
  SHOW_EACH(std::array{shape.is_ranked(), shape.is_static(), bool(shape == Shape(dims))});
}

void show_types() {
  const Type matrix{DataType::Float, {"N", 3}};
  const Type map = Type::map(DataType::String, matrix);
  SHOW_EACH(std::array{Type::sparse(DataType::Int32, {2}), Type::sequence(matrix), Type::optional(matrix), map,
                       map.element(), map.with_element({DataType::Bool, {}})});
  SHOW_EACH(std::array{matrix.is_tensor(), map.has_element(), map.kind() == TypeKind::Map, map == matrix});
  SHOW_EACH(std::array{matrix.dtype(), map.key()});
  SHOW(matrix.shape());
  SHOW_REFUSAL(map.dtype());

  const TypeSet set{.tensors = 2,
                    .sequences = 2,
                    .optional_tensors = 0,
                    .optional_sequences = 0,
                    .int64_maps = 0,
                    .string_maps = 0,
                    .int64_map_sequences = 0,
                    .string_map_sequences = 0};
  SHOW_EACH(std::array{set.contains(Type::sequence(matrix)), floats.contains(map), to_string(set).empty()});
}

void show_tensors_and_attributes() {
  const std::vector<float> numbers{1, 2.5, -3, 4};
  const Tensor matrix = Tensor::of(numbers, {2, 2});
  const auto bytes = std::make_shared<std::array<std::byte, 1>>(std::array{std::byte{0x21}});
  for (const Tensor& tensor :
       {matrix, Tensor::of(numbers), Tensor::of({1, 2}), Tensor::of({1.0, 2.0}, {2, 1}),
        Tensor::of(std::vector<std::int64_t>(100)), Tensor::of(std::vector<float>(100), {10, 10}),
        Tensor::of(std::vector<bool>{true}), Tensor::scalar(std::int8_t{1}), matrix.reshape({4}),
        Tensor::from_bytes(DataType::UInt8, {1}, *bytes), Tensor::from_bytes(DataType::Int4, {2}, *bytes, bytes),
        matrix.cast(DataType::Float8E5M2, false)}) {
    std::cout << tensor.type() << ' ' << tensor.dtype() << ' ' << tensor.shape() << ' ' << tensor.element_count() << ' '
              << tensor.byte_count() << '\n';
  }
  SHOW_EACH(matrix.cast(DataType::Int32).values<std::int32_t>());
  SHOW(Tensor::on_demand(DataType::Float, {2, 2}, [&] { return matrix; }) == matrix);
  const Tensor words = Tensor::of({"a", "b"});
  const std::span<const std::string> strings = words.strings();
  SHOW_EACH(strings);
  Tensor::of<std::uint8_t>({'o', 'k'}).read([](std::string_view piece) { SHOW(piece); });

  const SparseTensor sparse(Tensor::of({5.0F}), Tensor::of<std::int64_t>({2}), {2, 2});
  SHOW_EACH(sparse.to_dense().values<float>());
  SHOW_EACH(std::array{sparse.values().shape(), sparse.indices().shape(), sparse.shape()});

  const std::vector<Attribute> all{{"a", 1},
                                   {"b", 0.5},
                                   {"c", "text"},
                                   {"d", matrix},
                                   {"e", sparse},
                                   {"f", matrix.type()},
                                   {"g", {1, 2U}},
                                   {"h", {1, 0.5}},
                                   {"i", {"x", "y"}},
                                   {"j", std::vector{matrix}},
                                   {"k", std::vector{sparse}},
                                   {"l", std::vector{matrix.type()}},
                                   {"m", DataType::Int64},
                                   {"n", std::optional<int>()},
                                   {"o", absent},
                                   {"p", numbers},
                                   {"q", AttributeReference{"outer", AttributeKind::Float}}};
  for (const Attribute& attribute : all) std::cout << attribute.name() << static_cast<int>(attribute.kind()) << ' ';
  SHOW(all[0].as_int());
  SHOW(all[1].as_float());
  SHOW(all[2].as_string());
  SHOW(all[3].as_tensor() == all[9].as_tensors()[0] && all[4].as_sparse_tensor() == all[10].as_sparse_tensors()[0]);
  SHOW(all[5].as_type() == all[11].as_types()[0] && all[0].subgraphs().empty());
  SHOW_EACH(all[6].as_ints());
  SHOW_EACH(all[7].as_floats());
  SHOW_EACH(all[8].as_strings());
  SHOW(all[16].is_reference() && all[16].reference() == "outer" && all[0].renamed("z") == Attribute("z", 1));
  SHOW(to_string(all[0].kind()).empty());
  SHOW_REFUSAL(all[0].as_string());
}

void show_operator_names() {
  const std::string text = "Relu";
  OperatorName op = text;
  const std::string_view name = op.name;
  SHOW(name);
  op.domain = "com.example";
  op.name = std::string_view("Fuse");
  op.is_unchecked = false;

  Parameter parameter = positional;
  parameter.name = text;
  const std::string_view parameter_name = parameter.name;
  SHOW(parameter_name);
}

std::size_t count(const ListView<int>& list) { return std::span<const int>(list).size(); }

}  // namespace

void show_vocabulary() {
  show_enumerations();
  show_dims_and_shapes();
  show_types();
  show_tensors_and_attributes();
  show_operator_names();
  SHOW(count({}) + count({1, 2}) + count(std::list<int>{1}) + count(std::vector<int>{1}));
}
