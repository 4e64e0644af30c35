// Names, doc strings and metadata, each of which can be set once.
//
// Were a second setting allowed to win, the order of the calls would reach the model.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "onnxdet/builder/record/recorder.hpp"

namespace onnxdet::inline v1::detail {

/// `what` is "the doc string", say.
ONNXDET_API void set_once(Recorder& recorder, const std::function<std::string&()>& field, std::string_view value,
                          const char* what);
ONNXDET_API void set_doc(Recorder& recorder, NotesId& id, std::string_view doc);
/// To set a key again to another value is an error.
ONNXDET_API void set_metadata(Recorder& recorder, NotesId& id, std::string_view key, std::string_view value);

/// `ticket` is that of the handle through which the user gave the description.
ONNXDET_API void describe(Recorder& recorder, ValueId value, Ticket ticket, const Description& description);
ONNXDET_API void describe(Recorder& recorder, NodeId node, Ticket ticket, const Description& description);

}  // namespace onnxdet::inline v1::detail

#if ONNXDET_WITH_BODIES
#include "onnxdet/builder/record/describe.ipp"
#endif
