// Keeps an abandoned description off a value that is shared.
//
// Equal literals are one value, and so are equal sizes. What is abandoned must not reach the model, but a shared value
// stays in it for its other users. So each handle to one carries a ticket, and a hint, pin, doc string or metadata
// entry counts only if the model uses the very handle that it was set through.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "onnxdet/base/flat_array.hpp"
#include "onnxdet/base/hash_map.hpp"
#include "onnxdet/base/text_arena.hpp"
#include "onnxdet/builder/record/value.hpp"

namespace onnxdet::inline v1::detail {

/// One call of `hint`, `pin`, `set_doc` or `set_metadata`.
struct Description {
  enum class Kind : std::uint8_t { Hint, Pin, Doc, Metadata };

  Kind kind;
  std::string_view text;
  std::string_view key{};  ///< Of metadata.
};

class SharedValues {
 public:
  /// What was said of a shared value, or else of the node that produces one.
  struct Described {
    ValueId value;
    NodeId node;
    Ticket ticket;
    Description::Kind kind;
    Name text;
    Name key;
  };

  Ticket issue() { return Ticket{++issued_}; }

  /// The running call reads a handle, so the nodes that it adds from `next_node` on depend on that handle.
  void begin_read(Ticket ticket, std::size_t next_node) { open_reads_.push_back({ticket, next_node, next_node}); }
  std::size_t open_read_count() const { return open_reads_.size(); }
  /// Ends the reads that began after there were `count`.
  ONNXDET_API void end_reads(std::size_t count, std::size_t next_node);

  /// The tickets of the handles that a model uses, and `Ticket::none`. `is_user` tells for each node whether the model
  /// has it for the sake of the call that added it.
  ONNXDET_API HashSet<Ticket> tickets_in_use(const Table<NodeId, std::uint8_t>& is_user,
                                             const HashSet<GraphId>& graphs) const;

  /// A handle that a graph returns.
  struct Returned {
    Ticket ticket;
    GraphId graph;
  };

  FlatArray<Returned> returned;
  FlatArray<Described> described;

 private:
  struct Read {
    Ticket ticket;
    std::size_t first_node;
    std::size_t end_node;
  };

  std::uint32_t issued_ = 0;
  FlatArray<Read> open_reads_;
  FlatArray<Read> reads_;
};

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/shared_values.ipp"
#endif
