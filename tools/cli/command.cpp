// The `onnxdet` command: parses the arguments that the verbs declare, and turns failures into exit statuses.
#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <new>
#include <onnxdet/onnxdet.hpp>

#include "terminal.hpp"
#include "verb.hpp"

namespace onnxdet::cli {
namespace {

/// CLI11 would read 017 as an octal number.
std::string make_decimal(std::string& number) {
  const std::size_t sign = number.starts_with('-') || number.starts_with('+') ? 1 : 0;
  if (number.size() == sign || number.find_first_not_of("0123456789", sign) != std::string::npos)
    return "'" + number + "' is not a whole number";
  number.erase(sign, std::min(number.find_first_not_of('0', sign), number.size() - 1) - sign);
  return "";
}

/// It is mostly a shell variable that was never set.
std::string refuse_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void add_argument(CLI::App& command, const Argument& argument) {
  const auto add = [&]<class T>(T* target) {
    const std::string help = argument.help;
    if constexpr (std::same_as<T, bool>) {
      return command.add_flag(argument.name, *target, help);
    } else {
      return command.add_option(argument.name, *target, help);
    }
  };
  CLI::Option& option = *std::visit(add, argument.target);
  option.required(argument.required);
  if (std::holds_alternative<int*>(argument.target) || std::holds_alternative<std::uint64_t*>(argument.target))
    option.transform(CLI::Validator(make_decimal, ""));
  if (std::holds_alternative<std::string*>(argument.target) && !argument.may_be_empty)
    option.check(CLI::Validator(refuse_empty, ""));
  // Otherwise a list would swallow the positional arguments that follow it.
  if (!option.get_positional()) option.allow_extra_args(false);
  if (argument.comma_separated) option.delimiter(',');
  if (argument.shows_default) option.capture_default_str();
  if (argument.range != std::pair(0, 0)) option.check(CLI::Range(argument.range.first, argument.range.second));
}

Status parse_and_run(int argc, char** argv) {
  CLI::App app("Checks, compares and transforms ONNX models.", "onnxdet");
  app.set_version_flag("--version", "onnxdet " ONNXDET_PROJECT_VERSION);
  app.require_subcommand(0, 1);
  // The parser's messages repeat the arguments, which a script may have taken from a model or a folder.
  app.failure_message([](const CLI::App* /*command*/, const CLI::Error& error) {
    // The parser calls an argument by its option if it has one, but most people give OUT by position.
    const std::string cause = error.what() == std::string_view("-o is required") ? "OUT is required" : error.what();
    return escape_text(cause) + "\nRun with --help for more information.\n";
  });

  std::map<std::string, const Listing*> listings;  // By name, so that the order of linking does not reach --help.
  for (const Listing* listing = Listing::first; listing != nullptr; listing = listing->next) {
    listings[listing->name] = listing;
  }
  std::map<std::string, std::unique_ptr<Verb>> verbs;
  for (const auto& [name, listing] : listings) {
    CLI::App& command = *app.add_subcommand(name, listing->summary);
    verbs[name] = listing->make();
    for (const Argument& argument : verbs[name]->arguments()) add_argument(command, argument);
  }
  app.footer("Exit status: 0 fine, 1 errors or differences found, 2 unreadable input or wrong usage.");

  if (argc > 1 && argv[1][0] != '-' && !verbs.contains(argv[1]))
    throw Unusable("there is no verb " + in_quotes(argv[1]) + "; --help lists them");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Status::Fine : Status::Unusable;
  }
  if (app.get_subcommands().empty()) throw Unusable("a verb is required; --help lists them");
  const CLI::App& command = *app.get_subcommands().front();
  Verb& verb = *verbs.at(command.get_name());
  for (const CLI::Option* option : command.parse_order()) verb.given.insert(option->get_name());
  const Status status = verb.run();
  if (!std::cout.flush()) throw Unusable("cannot write to standard output");
  return status;
}

int complain(const char* cause, Status status) {
  std::cerr << "onnxdet: " << cause << '\n';
  return static_cast<int>(status);
}

}  // namespace

int run_command(int argc, char** argv) {
  try {
    return static_cast<int>(parse_and_run(argc, argv));
  } catch (const Error& error) {
    return complain(error.what(), error.code() == ErrorCode::Io ? Status::Unusable : Status::Found);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", Status::Unusable);
  } catch (const std::filesystem::filesystem_error& error) {
    return complain(escape_text(error.what()).c_str(), Status::Unusable);
  } catch (const std::exception& error) {
    return complain(error.what(), Status::Unusable);
  }
}

}  // namespace onnxdet::cli
