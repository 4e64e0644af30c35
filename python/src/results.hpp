// What the results of all transforms have in common.
#pragma once

#include <map>
#include <string>

#include "arguments.hpp"

namespace onnxdet::python {

template <class Result>
nb::class_<Result> result_class(nb::module_& module, const char* name) {
  nb::class_<Result> result(module, name, "The new model, and what was done to it.");
  result.def_ro("model", &Result::model, nb::rv_policy::copy)
      .def_ro("notes", &Result::notes, "What a user of the model should know, a sentence each.")
      .def("__repr__", [name](const Result& self) {
        std::string line = detail::text({"<", name, " with ", nb::repr(nb::cast(self.model)).c_str()});
        for (const std::string& note : self.notes) line += "\n  " + note;
        return line + ">";
      });
  return result;
}

template <class Result>
std::map<std::string, std::size_t> rewrite_counts_of(const Result& result) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [name, times] : result.rewrite_counts) counts[name] += times;
  return counts;
}

}  // namespace onnxdet::python
