# The commands of tools/dev that read the sources.

# Lists the hand-written files that match the given patterns, committed or not.
sources() { git ls-files --cached --others --exclude-standard -- "$@" ':!*generated*'; }

cpp_sources() { sources '*.hpp' '*.ipp' '*.cpp'; }

command_format() {
  need_packages git clang-format-19
  need_oracle
  cpp_sources | xargs clang-format-19 -i
  "$oracle/bin/ruff" format --quiet
}

command_lint() {
  need_packages "${lint_packages[@]}"
  need_oracle
  local failed=() folder generator

  say "clang-format"
  cpp_sources | xargs clang-format-19 --dry-run --Werror || failed+=(clang-format)
  say "shellcheck"
  sources 'tests/*.sh' | xargs shellcheck --external-sources --check-sourced tools/dev .ci/run || failed+=(shellcheck)
  say "ruff"
  "$oracle/bin/ruff" format --check || failed+=("ruff format")
  "$oracle/bin/ruff" check || failed+=("ruff check")
  say "mypy"
  # A folder at a time, as scripts in different folders may share a name.
  for folder in $(sources '*.py' ':!tests/' | xargs dirname | sort -u); do
    "$oracle/bin/mypy" --cache-dir "$cache/mypy" "$folder"/*.py || failed+=("mypy $folder")
  done
  say "generated files"
  for generator in $(sources ':(glob)tools/generate/*.py' | xargs -r grep -l __main__); do
    "$oracle/bin/python" "$generator" --check || failed+=("$generator")
  done
  ((${#failed[@]} == 0)) || fail "these checks failed: $(printf '[%s] ' "${failed[@]}")"
}

# Prints the includes of the given files, spelled so that they work from any folder.
includes_of() {
  local file header
  for file; do
    grep '^#include' "$file" | sed -E 's/<(onnxdet.*)>/"\1"/' | while read -r _ header _; do
      if [[ -f ${file%/*}/${header//\"/} ]]; then header=\"${file%/*}/${header#\"}; fi
      echo "#include $header"
    done
  done
}

# Prints one source made of the files after $1. So that names do not clash, each goes into a namespace, after all
# includes, unless it opens a namespace that matches $1.
united_source() {
  local file name wrapped
  mapfile -t wrapped < <(grep -L "^namespace $1" "${@:2}")
  includes_of "${wrapped[@]}" | awk '!seen[$0]++'
  for file in "${@:2}"; do
    name=${file//[\/.]/_}
    # A namespace does not tell C functions apart.
    printf '#undef LLVMFuzzerTestOneInput\n#define LLVMFuzzerTestOneInput fuzz_%s\n' "$name"
    if grep -q "^namespace $1" "$file"; then
      printf '#include "%s"\n' "$file"
    else
      printf 'namespace %s {\n#include "%s"\n}\n' "$name" "$file"
    fi
  done
}

# Most of clang-tidy's time goes to the headers of other libraries, so it reads the library as one file, the tests as
# one, the programs as one and the Python module as one. They are written to the folder $1, the slowest first.
# shellcheck disable=SC2046  # the project's paths have no spaces
write_tidy_units() {
  rm -rf "$1"
  mkdir -p "$1"
  {
    echo '#define ONNXDET_IMPLEMENTATION'
    printf '#include "%s"\n' $(sources 'include/*.hpp' 'include/*.ipp')
  } >"$1/0_library.cpp"
  # Left out are the frozen programs, and the files that are about the macros around an include.
  united_source onnxdet $(sources 'tests/*.cpp' 'benchmarks/*.cpp' ':!tests/released/' ':!tests/support/main.cpp' \
    ':!*/after_windows.cpp' ':!*/consumer/bodies.cpp' ':!*/consumer/tiny.cpp') \
    >"$1/1_tests.cpp"
  united_source '[a-z]' $(sources 'tools/cli/*.cpp' 'examples/*.cpp') >"$1/2_programs.cpp"
  printf '#include "%s"\n' $(sources 'python/*.cpp') >"$1/3_python.cpp"
}

command_tidy() {
  need_test_packages clang-tidy-19
  need_oracle
  local units=build/tidy
  write_tidy_units $units
  say "clang-tidy"
  printf '%s\n' $units/*.cpp | xargs -P "$jobs" -I{} clang-tidy-19 --quiet {} -- -std=c++20 -I. -Iinclude -Itests \
    -DONNXDET_COMPILED -DONNX_ML -DONNX_NAMESPACE=onnx -DONNXDET_PROJECT_VERSION='"0"' -fno-caret-diagnostics \
    -DONNXDET_HAS_ONNXRUNTIME -DONNXDET_HAS_LIBZIP -isystem "$runtime/include/onnxruntime/core/session" \
    -isystem "$("$oracle/bin/python" -m nanobind --include_dir)" -isystem "$oracle"/include/python3.*/
}
