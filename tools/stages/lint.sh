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
  need_packages git clang-format-19 shellcheck
  need_oracle
  local failed=() folder generator

  say "clang-format"
  cpp_sources | xargs clang-format-19 --dry-run --Werror || failed+=(clang-format)
  say "shellcheck"
  shellcheck --external-sources --check-sourced tools/dev .ci/run tests/packaging/*.sh || failed+=(shellcheck)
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

# Prints one source made of the given ones. Each goes into a namespace, after all includes, so that names do not clash.
united_source() {
  local file name
  grep -h '^#include' "$@" | sed -E 's/<(onnxdet.*)>/"\1"/' | awk '!seen[$0]++'
  for file; do
    name=${file//[\/.]/_}
    # A namespace does not tell C functions apart.
    printf '#undef LLVMFuzzerTestOneInput\n#define LLVMFuzzerTestOneInput fuzz_%s\n' "$name"
    if grep -q '^namespace onnxdet' "$file"; then
      printf '#include "%s"\n' "$file"
    else
      printf 'namespace %s {\n#include "%s"\n}\n' "$name" "$file"
    fi
  done
}

# Parsing is most of clang-tidy's time, so it reads the library as one file, the tests as one, and each program as one.
# shellcheck disable=SC2046  # the project's paths have no spaces
command_tidy() {
  need_test_packages clang-tidy-19
  local units=build/tidy folder
  rm -rf $units
  mkdir -p $units
  write_unit() { printf '#include "%s"\n' "${@:2}" >"$units/$1.cpp"; }

  write_unit 0_library $(sources 'include/*.hpp' 'include/*.ipp')
  sed -i '1i #define ONNXDET_IMPLEMENTATION' $units/0_library.cpp
  # Left out are the files that only set macros for what they include, and the one that includes an example's source.
  united_source $(sources 'tests/*.cpp' 'benchmarks/*.cpp' ':!tests/support/main.cpp' ':!*/after_windows.cpp' ':!tests/released/' \
    ':!*/consumer/bodies.cpp' ':!*/compile/implementation.cpp' ':!tests/fuzz/safetensors.cpp') >$units/1_tests.cpp
  write_unit fuzz_safetensors tests/fuzz/safetensors.cpp
  for folder in tools/cli examples/*/; do
    if compgen -G "$folder/*.cpp" >/dev/null; then write_unit "$(basename "$folder")" "${folder%/}"/*.cpp; fi
  done

  say "clang-tidy"
  printf '%s\n' $units/*.cpp | xargs -P "$jobs" -I{} clang-tidy-19 --quiet {} -- -std=c++20 -I. -Iinclude -Itests \
    $(sources 'tests/*.hpp' 'benchmarks/*.hpp' | xargs dirname | sort -u | sed 's/^/-iquote/') \
    -DONNXDET_COMPILED -DONNX_ML -DONNX_NAMESPACE=onnx -DONNXDET_PROJECT_VERSION='"0"' -fno-caret-diagnostics
}
