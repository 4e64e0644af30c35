# The commands of tools/dev that build a CMake preset and run something from it.

# Configures preset $1 with the options that follow. In CI a warning is an error.
configure() {
  say "Building the preset $1"
  cmake --preset "$@" --log-level=WARNING ${CI:+-DONNXDET_WARNINGS_AS_ERRORS=ON} >/dev/null
}

# Builds the given targets of preset $1, or all of them.
build() { cmake --build --preset "$1" --parallel "$jobs" ${2:+--target "${@:2}"} -- -k 10; }

# Builds preset $1 and runs its tests; the other arguments are ctest's.
run_suite() {
  local python=$oracle/bin/python with_python=OFF
  if ! make_oracle; then
    [[ -z ${CI:-} ]] || fail "CI may not skip the oracle's tests: install micromamba or conda"
    python=
  fi
  # An interpreter cannot load a module that was built with the sanitizers. The module also replaces some bodies of run/,
  # which the single header gives only as a whole.
  [[ -z $python || $1 != quick ]] || with_python=ON
  configure "$1" -DONNXDET_ORACLE_PYTHON="$python" -DPython_EXECUTABLE="$python" -DONNXDET_BUILD_PYTHON=$with_python --no-warn-unused-cli
  build "$1"
  ctest --preset "$@" --parallel "$jobs"
  if [[ -z $python ]]; then
    say "WARNING: SKIPPED EVERY TEST AGAINST onnx, onnxruntime AND scikit-learn. Install micromamba or conda to run them."
  fi
}

command_test() {
  need_test_packages
  run_suite quick "$@"
}

command_sanitize() {
  need_test_packages "${sanitizer_packages[@]}"
  run_suite sanitize "$@"
}

command_search() {
  need_test_packages
  need_oracle
  configure quick
  cmake --build build/quick --parallel "$jobs" --target oracle_targets
  "$oracle/bin/python" tools/search/search.py build/quick/bin/oracle_targets "${1:-10000}" "${@:2}"
}

command_release() {
  local version=${1:?name a release of onnxruntime, such as 1.31.1} python=$oracle/bin/python sweep
  need_test_packages
  command -v npm >/dev/null || need_packages npm
  need_oracle
  "$python" tools/generate/kernels.py "$version"
  "$python" tools/generate/onnxruntime_operators.py "$version"
  "$python" tools/generate/reference.py
  configure quick
  cmake --build build/quick --parallel "$jobs" --target oracle_targets
  for sweep in loading faults numbers own; do
    say "The sweep '$sweep'; its disagreements are in build/sweep-$sweep.log"
    "$python" tools/targets/sweep.py build/quick/bin/oracle_targets $sweep --release "$version" |
      tee build/sweep-$sweep.log | sed -n '/^onnxruntime /,$p'
  done
}

# The three libraries are too large for the oracle, so they have an environment of their own.
command_boosting() {
  need_build_packages
  need_oracle
  make_environment "$cache/boosting" python=3.11 numpy=2.4 'py-xgboost=3.4=cpu*' 'lightgbm=4.7=cpu*' catboost=1.2
  configure quick -B build/demo -DBUILD_TESTING=OFF -DONNXDET_BUILD_EXAMPLES=ON
  cmake --build build/demo --parallel "$jobs" --target example_boosting
  say "Training"
  "$cache/boosting/bin/python" examples/boosting/train.py build/demo/boosters.zip 12
  ONNXDET_BOOSTERS=build/demo/boosters.zip ONNXDET_BIN=$PWD/build/demo/bin \
    "$oracle/bin/python" -m pytest -q -p no:cacheprovider tests/oracle/test_boosting.py
}

command_demo() {
  need_build_packages
  # The tests' dependencies may be missing, so the demo has a build folder of its own.
  configure quick -B build/demo -DBUILD_TESTING=OFF -DONNXDET_BUILD_EXAMPLES=ON
  cmake --build build/demo --parallel "$jobs" --target example_forest

  local convert=(build/demo/bin/example_forest examples/forest/wine.json build/demo/wine.onnx) first second
  say "Converting examples/forest/wine.json in two processes"
  first=$("${convert[@]}")
  second=$("${convert[@]}")
  printf 'first process:  %s\nsecond process: %s\n' "$first" "$second"
  [[ $first == "$second" ]] || fail "the digests differ"
  echo "The digests are equal. The model is build/demo/wine.onnx."
}

# Its peer and its exporter are large, so they get an environment of their own.
bench_simplify() {
  make_environment "$cache/simplifiers" python=3.11 onnx=1.22.0 onnxruntime=1.26.0 onnxslim=0.1.90 pytorch-cpu=2.13.0 ||
    fail "this needs onnxslim and PyTorch: install micromamba or conda"
  configure release
  build release benchmark_simplify
  "$cache/simplifiers/bin/python" benchmarks/simplify.py build/release/bin/benchmark_simplify
}

command_bench() {
  need_test_packages
  [[ ${1:-} != simplify ]] || {
    bench_simplify
    return
  }
  need_oracle
  [[ ${1:-} != budgets ]] || exec "$oracle/bin/python" benchmarks/budgets.py "${@:2}"
  if [[ ${1:-} == python ]]; then
    configure release -B build/release-python -DBUILD_TESTING=OFF -DONNXDET_BUILD_PYTHON=ON -DPython_EXECUTABLE="$oracle/bin/python"
    cmake --build build/release-python --parallel "$jobs" --target _core
    PYTHONPATH=build/release-python/python exec "$oracle/bin/python" benchmarks/python_package.py
  fi
  configure release
  if [[ ${1:-} == precision ]]; then
    need_packages time
    build release onnxdet_cli
    make_environment "$cache/quantizers" python=3.11 onnx=1.22 'onnxruntime=1.26=*cpu' onnx-ir sympy
    exec "$cache/quantizers/bin/python" benchmarks/precision.py build/release/bin/onnxdet
  fi
  if [[ ${1:-} == load ]]; then
    build release benchmark_load onnxdet_cli
    exec "$oracle/bin/python" benchmarks/load.py build/release/bin "${@:2}"
  fi
  build release benchmarks example_quickstart example_llama
  ONNXDET_BIN=build/release/bin "$oracle/bin/python" benchmarks/report.py "$@"
}

command_fuzz() {
  local seconds=${1:-600} names=("${@:2}") name seeds
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "'$seconds' is not a number of seconds"
  need_test_packages "${sanitizer_packages[@]}"
  ((${#names[@]})) || mapfile -t names < <(basename -s .cpp tests/fuzz/*.cpp | grep -v '_test$')
  need_oracle
  configure fuzz
  build fuzz "${names[@]/#/fuzz_}"
  for name in "${names[@]}"; do
    say "Fuzzing $name for $seconds s; a finding is saved as build/fuzz/$name-*"
    mkdir -p "build/fuzz/corpus/$name"
    seeds=()
    if [[ -d tests/fuzz/seeds/$name ]]; then
      seeds=("tests/fuzz/seeds/$name")
    else
      "$oracle/bin/python" tests/fuzz/seed_corpus.py "$name" "build/fuzz/corpus/$name"
    fi
    "build/fuzz/bin/fuzz_$name" -max_total_time="$seconds" -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=512 \
      -print_final_stats=1 -print_funcs=0 -artifact_prefix="build/fuzz/$name-" "build/fuzz/corpus/$name" "${seeds[@]}"
  done
}

# Conan gets a home of its own and no remote: xxHash comes from the system, through a stand-in recipe.
command_conan() {
  need_build_packages make
  make_environment "$cache/conan" conan=2 || fail "this needs Conan: install micromamba or conda"
  local conan=$cache/conan/bin/conan options=(--no-remote --settings compiler.cppstd=20 --settings build_type=Debug)
  export CONAN_HOME=$PWD/build/conan
  "$conan" profile detect --force
  "$conan" create tests/packaging/conan/system_xxhash.py "${options[@]}"
  "$conan" create tools/conan "${options[@]}" --options '&:with_protobuf=False' --test-folder "$PWD/tests/packaging/conan" \
    --conf "tools.cmake.cmake_layout:test_folder=$CONAN_HOME/test"
}
