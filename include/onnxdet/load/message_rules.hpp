// What each field of ONNX's messages holds, as of onnx 1.22. Any other field is unknown, and is kept as it came.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "onnxdet/core/attribute.hpp"
#include "onnxdet/io/field_numbers.hpp"
#include "onnxdet/io/wire.hpp"

namespace onnxdet::inline v1::detail::reading {

enum class MessageKind : std::uint8_t {
  Model,
  Import,
  Entry,
  Training,
  Function,
  Graph,
  Annotation,
  Node,
  Attribute,
  ValueInfo,
  Tensor,
  Segment,
  SparseTensor,
  Type,
  TensorType,   ///< Dense or sparse.
  ElementType,  ///< Of a sequence or an optional.
  MapType,
  OpaqueType,
  Shape,
  Dimension,
  Devices,
  NodeDevices,
  Sharding,
  DeviceGroup,
  ShardedAxis,
  Shards
};

struct FieldRule {
  enum Content : std::uint8_t { Unknown, Int32, Int64, Enum, Fixed32, Fixed64, Text, RawData, Nested };
  /// A message has at most one of its `Choice` fields, which protobuf calls a oneof.
  enum Count : std::uint8_t { One, Choice, List, Packed };

  Content content = Unknown;
  Count count = One;
  MessageKind inner{};         ///< Of a nested message.
  std::uint8_t last_enum = 0;  ///< Protobuf treats a field with a larger value as unknown.

  /// The wire type of a single value.
  constexpr wire::Encoding encoding() const {
    if (content == Fixed32 || content == Fixed64) return content == Fixed32 ? wire::Fixed32 : wire::Fixed64;
    return content < Fixed32 ? wire::Varint : wire::Delimited;
  }
  constexpr bool allows(std::uint64_t value) const {
    return content != Enum || static_cast<std::uint32_t>(value) <= last_enum;
  }
};

/// Every known field has a number below this one.
inline constexpr int field_number_end = 27;

/// The rules by message and field number. Fields that the library only keeps have no names.
inline constexpr auto field_rules = [] {
  using M = MessageKind;
  using R = FieldRule;
  struct Row {
    int number;
    FieldRule rule;
  };
  std::array<std::array<FieldRule, field_number_end>, static_cast<std::size_t>(M::Shards) + 1> rules{};
  const auto set = [&](M message, std::initializer_list<Row> rows) {
    for (const Row& row : rows)
      rules[static_cast<std::size_t>(message)][static_cast<std::size_t>(row.number)] = row.rule;
  };
  const auto one = [](M inner) { return R{R::Nested, R::One, inner}; };
  const auto choice = [](M inner) { return R{R::Nested, R::Choice, inner}; };
  const auto list = [](M inner) { return R{R::Nested, R::List, inner}; };
  const auto enum_up_to = [](auto last) { return R{R::Enum, R::One, {}, static_cast<std::uint8_t>(last)}; };
  const R int32{R::Int32};
  const R int64{R::Int64};
  const R int64s{R::Int64, R::List};
  const R string{R::Text};
  const R strings{R::Text, R::List};
  const R entries = list(M::Entry);

  set(M::Model, {{ModelField::IrVersion, int64},
                 {ModelField::ProducerName, string},
                 {ModelField::ProducerVersion, string},
                 {ModelField::Domain, string},
                 {ModelField::ModelVersion, int64},
                 {ModelField::Doc, string},
                 {ModelField::Graph, one(M::Graph)},
                 {ModelField::Import, list(M::Import)},
                 {ModelField::Metadata, entries},
                 {ModelField::Training, list(M::Training)},
                 {ModelField::Function, list(M::Function)},
                 {26, list(M::Devices)}});
  set(M::Import, {{ImportField::Domain, string}, {ImportField::Version, int64}});
  set(M::Entry, {{EntryField::Key, string}, {EntryField::Value, string}});
  set(M::Training, {{TrainingField::Initialization, one(M::Graph)},
                    {TrainingField::Algorithm, one(M::Graph)},
                    {TrainingField::InitializationBinding, entries},
                    {TrainingField::UpdateBinding, entries}});
  set(M::Function, {{FunctionField::Name, string},
                    {FunctionField::Input, strings},
                    {FunctionField::Output, strings},
                    {FunctionField::Attribute, strings},
                    {FunctionField::Node, list(M::Node)},
                    {FunctionField::Doc, string},
                    {FunctionField::Import, list(M::Import)},
                    {FunctionField::Domain, string},
                    {FunctionField::AttributeDefault, list(M::Attribute)},
                    {FunctionField::ValueInfo, list(M::ValueInfo)},
                    {FunctionField::Overload, string},
                    {FunctionField::Metadata, entries}});
  set(M::Graph, {{GraphField::Node, list(M::Node)},
                 {GraphField::Name, string},
                 {GraphField::Initializer, list(M::Tensor)},
                 {GraphField::Doc, string},
                 {GraphField::Input, list(M::ValueInfo)},
                 {GraphField::Output, list(M::ValueInfo)},
                 {GraphField::ValueInfo, list(M::ValueInfo)},
                 {14, list(M::Annotation)},
                 {GraphField::SparseInitializer, list(M::SparseTensor)},
                 {GraphField::Metadata, entries}});
  set(M::Annotation, {{1, string}, {2, entries}});
  set(M::Node, {{NodeField::Input, strings},
                {NodeField::Output, strings},
                {NodeField::Name, string},
                {NodeField::OpType, string},
                {NodeField::Attribute, list(M::Attribute)},
                {NodeField::Doc, string},
                {NodeField::Domain, string},
                {NodeField::Overload, string},
                {NodeField::Metadata, entries},
                {10, list(M::NodeDevices)}});
  set(M::Attribute, {{AttributeField::Name, string},
                     {AttributeField::Float, {R::Fixed32}},
                     {AttributeField::Int, int64},
                     {AttributeField::String, string},
                     {AttributeField::Tensor, one(M::Tensor)},
                     {AttributeField::Graph, one(M::Graph)},
                     {AttributeField::Floats, {R::Fixed32, R::List}},
                     {AttributeField::Ints, int64s},
                     {AttributeField::Strings, strings},
                     {AttributeField::Tensors, list(M::Tensor)},
                     {AttributeField::Graphs, list(M::Graph)},
                     {13, string},
                     {AttributeField::Type, one(M::Type)},
                     {AttributeField::Types, list(M::Type)},
                     {AttributeField::Kind, enum_up_to(AttributeKind::Types)},
                     {AttributeField::Reference, string},
                     {AttributeField::SparseTensor, one(M::SparseTensor)},
                     {AttributeField::SparseTensors, list(M::SparseTensor)}});
  set(M::ValueInfo, {{ValueInfoField::Name, string},
                     {ValueInfoField::Type, one(M::Type)},
                     {ValueInfoField::Doc, string},
                     {ValueInfoField::Metadata, entries}});
  set(M::Tensor, {{TensorField::Dims, int64s},
                  {TensorField::DataType, int32},
                  {3, one(M::Segment)},
                  {TensorField::Floats, {R::Fixed32, R::Packed}},
                  {TensorField::Int32s, {R::Int32, R::Packed}},
                  {TensorField::Strings, strings},
                  {TensorField::Int64s, {R::Int64, R::Packed}},
                  {TensorField::Name, string},
                  {TensorField::RawData, {R::RawData}},
                  {TensorField::Doubles, {R::Fixed64, R::Packed}},
                  {TensorField::UInt64s, {R::Int64, R::Packed}},
                  {12, string},
                  {TensorField::ExternalData, entries},
                  {TensorField::DataLocation, enum_up_to(1)},
                  {16, entries}});
  set(M::Segment, {{1, int64}, {2, int64}});
  set(M::SparseTensor, {{SparseTensorField::Values, one(M::Tensor)},
                        {SparseTensorField::Indices, one(M::Tensor)},
                        {SparseTensorField::Dims, int64s}});
  set(M::Type, {{TypeField::Tensor, choice(M::TensorType)},
                {TypeField::Sequence, choice(M::ElementType)},
                {TypeField::Map, choice(M::MapType)},
                {6, string},
                {7, choice(M::OpaqueType)},
                {TypeField::SparseTensor, choice(M::TensorType)},
                {TypeField::Optional, choice(M::ElementType)}});
  set(M::TensorType, {{TypeField::Element, int32}, {TypeField::Shape, one(M::Shape)}});
  set(M::ElementType, {{TypeField::Element, one(M::Type)}});
  set(M::MapType, {{TypeField::MapKey, int32}, {TypeField::MapElement, one(M::Type)}});
  set(M::OpaqueType, {{1, string}, {2, string}});
  set(M::Shape, {{ShapeField::Dim, list(M::Dimension)}});
  set(M::Dimension,
      {{ShapeField::Size, {R::Int64, R::Choice}}, {ShapeField::Expression, {R::Text, R::Choice}}, {3, string}});
  set(M::Devices, {{1, string}, {2, int32}, {3, strings}});
  set(M::NodeDevices, {{1, string}, {2, list(M::Sharding)}, {3, int32}});
  set(M::Sharding, {{1, string}, {2, int64s}, {3, list(M::DeviceGroup)}, {4, list(M::ShardedAxis)}});
  set(M::DeviceGroup, {{1, int64}, {2, int64s}});
  set(M::ShardedAxis, {{1, int64}, {2, list(M::Shards)}});
  set(M::Shards, {{1, {R::Int64, R::Choice}}, {2, {R::Text, R::Choice}}, {3, int64}});
  return rules;
}();

/// Null for an unknown field. So is one with a known number and another wire type, but for lists of numbers, which may
/// be packed or not.
inline const FieldRule* rule_for(MessageKind message, int number, wire::Encoding encoding) {
  if (number >= field_number_end) return nullptr;
  const FieldRule& rule = field_rules[static_cast<std::size_t>(message)][static_cast<std::size_t>(number)];
  const bool fits = encoding == rule.encoding() || (encoding == wire::Delimited && rule.count >= FieldRule::List);
  return fits && rule.content != FieldRule::Unknown ? &rule : nullptr;
}

}  // namespace onnxdet::inline v1::detail::reading
