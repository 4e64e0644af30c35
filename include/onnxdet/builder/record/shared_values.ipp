#pragma once

#include "onnxdet/builder/record/shared_values.hpp"

namespace onnxdet::inline v1::detail {

ONNXDET_API void SharedValues::end_reads(std::size_t count, std::size_t next_node) {
  for (; open_reads_.size() > count; open_reads_.pop_back()) {
    const Read& read = open_reads_.back();
    if (read.first_node < next_node) reads_.push_back({read.ticket, read.first_node, next_node});
  }
}

ONNXDET_API HashSet<Ticket> SharedValues::tickets_in_use(const Table<NodeId, std::uint8_t>& is_user,
                                                         const HashSet<GraphId>& graphs) const {
  std::vector<std::size_t> users_before{0};
  for (const std::uint8_t user : is_user) users_before.push_back(users_before.back() + user);
  HashSet<Ticket> tickets;
  tickets.insert(Ticket::none);
  for (const Read& read : reads_) {
    if (users_before[read.end_node] > users_before[read.first_node]) tickets.insert(read.ticket);
  }
  for (const Returned& result : returned) {
    if (graphs.contains(result.graph)) tickets.insert(result.ticket);
  }
  return tickets;
}

}  // namespace onnxdet::inline v1::detail
