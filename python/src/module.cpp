// The module's entry, its exception, and the command.
#include "../../tools/cli/samples.hpp"
#include "calls.hpp"

namespace onnxdet::python {
namespace {

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const auto decoded = [](std::string_view text) {
      return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
    };
    const nb::object type = helper("_errors", "Error");
    PyErr_SetObject(type.ptr(),
                    type(decoded(error.what()), error.code(), decoded(error.node()), decoded(error.value())).ptr());
  }
}

int run_command_line(const std::vector<nb::bytes>& words) {
  Names copies{"onnxdet"};
  for (const nb::bytes& word : words) copies.emplace_back(word.c_str());
  std::vector<char*> arguments;
  for (std::string& word : copies) arguments.push_back(word.data());
  return cli::run_command(static_cast<int>(arguments.size()), arguments.data());
}

}  // namespace

void bind_errors(nb::module_& module) {
  nb::enum_<ErrorCode> codes(module, "ErrorCode",
                             "The kind of an error. The names never change; the wording of a message may.");
  for (int code = 1; code <= static_cast<int>(ErrorCode::RunFailed); ++code) {
    std::string name = detail::usual_finding_id(static_cast<ErrorCode>(code));
    for (char& letter : name) letter = letter == '-' ? '_' : static_cast<char>(letter - 'a' + 'A');
    codes.value(name.c_str(), static_cast<ErrorCode>(code));
  }
  nb::register_exception_translator(raise_error);

  nb::class_<Finding>(module, "Finding", "An error or a warning that `check` found in a model.")
      .def_prop_ro("is_error", [](const Finding& finding) { return finding.severity == Severity::Error; })
      .def_ro("code", &Finding::code)
      .def_ro("id", &Finding::id, "Its kind, more finely than `code` tells it: 'int64-order'.")
      .def_ro("where", &Finding::where)
      .def_ro("message", &Finding::message)
      .def_ro("node", &Finding::node)
      .def_ro("value", &Finding::value)
      .def("__repr__", text_of<Finding>);
}

}  // namespace onnxdet::python

std::map<std::string, std::string> onnxdet::cli::unzip(const std::string& path) {
  std::map<std::string, std::string> members;
  try {
    const nanobind::object found = python::helper("_ecosystem", "members_of")(std::filesystem::path(path));
    for (const auto& [name, bytes] : nanobind::cast<std::map<std::string, nanobind::bytes>>(found))
      members[name].assign(bytes.c_str(), bytes.size());
  } catch (nanobind::python_error& exception) {
    python::throw_for_library(exception);
  }
  return members;
}

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it.
  using namespace onnxdet::python;
  // A rule that refers to its own builder makes a cycle that Python cannot see, which is no reason to print at exit.
  nb::set_leak_warnings(false);
  module.attr("__version__") =
      onnxdet::detail::text({ONNXDET_VERSION_MAJOR, ".", ONNXDET_VERSION_MINOR, ".", ONNXDET_VERSION_PATCH});
  for (const auto bind : {bind_errors, bind_data, bind_operators, bind_model, bind_values, bind_builder,
                          bind_control_flow, bind_forest, bind_editing, bind_transforms, bind_running})
    bind(module);
  module.def("_run_command", run_command_line);
}
