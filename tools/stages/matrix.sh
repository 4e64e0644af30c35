# `tools/dev matrix`: builds the golden program in many ways. It holds the digests and fingerprints, builds its models
# on two threads, and fails if one has moved. A row is a function, run in a process of its own.

matrix=build/matrix
# Each row compiles the whole library, so the quick ones are few, and each differs from the suite's build in several ways.
quick_rows=(clang_single_header s390x thread_sanitizer windows_header)
other_rows=(headers_alone gcc gcc_fast_math clang_fast_math compiled aarch64 i686 mingw debian_protobuf conda_protobuf
  header_only_consumer shared_library newest_gcc newest_clang macos emscripten)
declare -A row_packages=(
  [gcc]="locales"
  [clang_single_header]="clang-19 libc++-19-dev libc++abi-19-dev locales"
  [clang_fast_math]="clang-19 libc++-19-dev libc++abi-19-dev"
  [thread_sanitizer]="clang-19 libclang-rt-19-dev"
  [s390x]="g++-s390x-linux-gnu qemu-user"
  [aarch64]="g++-aarch64-linux-gnu qemu-user"
  [i686]="g++-i686-linux-gnu qemu-user"
  [windows_header]="g++-mingw-w64-x86-64-posix"
  [mingw]="g++-mingw-w64-x86-64-posix wine wine64"
)
# These compilers come from conda-forge. Each row has an environment of its own in the cache, under the row's name.
declare -A row_pins=(
  [newest_gcc]="gxx=16"
  [newest_clang]="clangxx=23 libcxx-devel=22"
  [macos]="zig=0.15"
  [emscripten]="emscripten=4.0"
)

# The cross compilers get a folder that holds only xxhash.h: the host's /usr/include would break them.
library=(-Iinclude -isystem "$matrix/xxhash")
strict=(-std=c++20 -Itests -Wall -Wextra -Wpedantic -Wconversion -Werror)
golden=tests/golden/golden.cpp
libraries=()

# Builds $program from $golden and $libraries with the given compiler and flags.
compile() {
  ccache "$@" "${strict[@]}" "${library[@]}" -c "$golden" -o "$program.o"
  "$@" -w "$program.o" "${libraries[@]}" -pthread -o "$program"
}

native() {
  compile "$@"
  "$program"
}

# $1 is the CPU as GCC names it, $2 as QEMU does.
emulated() {
  compile "$1-linux-gnu-g++" -static "${@:3}"
  "qemu-$2" "$program"
}

run_with_decimal_comma() {
  local locale=(env "LOCPATH=$PWD/$program.locales" LC_ALL=de_DE.UTF-8)
  mkdir -p "$program.locales"
  localedef --inputfile de_DE --charmap UTF-8 "$PWD/$program.locales/de_DE.UTF-8"
  [[ $("${locale[@]}" locale decimal_point) == , ]] || fail "the decimal-comma locale is not in effect"
  "${locale[@]}" "$program"
}

row_gcc() {
  native g++ -O0
  run_with_decimal_comma
}

row_clang_single_header() {
  cmake -DOUTPUT="$matrix/single/onnxdet/onnxdet.hpp" -P cmake/SingleHeader.cmake
  : >"$matrix/single/onnxdet/fuse.hpp"
  : >"$matrix/single/onnxdet/precision.hpp"
  library=(-I"$matrix/single" -DONNXDET_WITH_FUSE -DONNXDET_WITH_PRECISION)
  native clang++-19 -stdlib=libc++ -O0
  run_with_decimal_comma
}

# Writes a source with the bodies of the library, and of every optional part that needs no outside library.
write_bodies() {
  printf '#define ONNXDET_IMPLEMENTATION\n#include <onnxdet/onnxdet.hpp>\n' >"$program.cpp"
  sed -nE '/LINKS/!s|^onnxdet_folder\((\w+) MACRO.*|#include <onnxdet/\1.hpp>|p' \
    cmake/OnnxDetBuilderFolders.cmake >>"$program.cpp"
}

# Like `native`, in the compiled mode, so that the compiler also sees the bodies that the golden program does not call.
native_with_all_bodies() {
  write_bodies
  ccache "$@" -DONNXDET_COMPILED "${strict[@]}" "${library[@]}" -c "$program.cpp" -o "$program.bodies.o"
  libraries+=("$program.bodies.o")
  native "$@" -DONNXDET_COMPILED
}

row_compiled() { native_with_all_bodies g++ -O0; }

# Many of GCC's warnings come from its optimizer.
row_newest_gcc() { native_with_all_bodies "$cache/newest_gcc/bin/g++" -O2; }

row_newest_clang() {
  libraries=("-Wl,-rpath,$cache/newest_clang/lib")
  native_with_all_bodies "$cache/newest_clang/bin/clang++" -stdlib=libc++ -O0
}

# zig brings the headers of macOS. It links a libc++ of its own, so it turns off the annotations with which Apple's
# refuses what the deployment target lacks. This row turns them on again.
row_macos() {
  local annotations=_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS
  write_bodies
  ZIG_GLOBAL_CACHE_DIR=$cache/zig_cache "$cache/macos/bin/zig" c++ -target x86_64-macos.10.15 -O0 -g0 -fno-sanitize=all \
    -U$annotations -D$annotations=1 "${strict[@]}" "${library[@]}" -c "$program.cpp" -o "$program.o"
}

row_emscripten() {
  local PATH=$cache/emscripten/bin:$PATH
  em++ -O0 -fwasm-exceptions "${strict[@]}" "${library[@]}" -c "$golden" -o "$program.o"
  em++ -fwasm-exceptions "$program.o" -o "$program.js"
  node "$program.js"
}

row_gcc_fast_math() { native g++ -O3 -ffast-math; }
row_clang_fast_math() { native clang++-19 -stdlib=libc++ -O3 -ffast-math; }
row_thread_sanitizer() { native clang++-19 -O0 -gline-tables-only -fsanitize=thread; }
row_s390x() { emulated s390x s390x -O0; }
# Fused multiply-add and the x87's excess precision show only when optimizing.
row_aarch64() { emulated aarch64 aarch64 -O2; }
row_i686() { emulated i686 i386 -O2; }

row_windows_header() {
  ccache x86_64-w64-mingw32-g++-posix "${strict[@]}" "${library[@]}" -Wa,-mbig-obj \
    -c tests/packaging/after_windows.cpp -o "$program.o"
}

row_mingw() {
  compile x86_64-w64-mingw32-g++-posix -static -O1 -Wa,-mbig-obj
  WINEPREFIX=$cache/wine WINEDEBUG=-all wine "$program.exe"
}

# Builds the golden program that goes through protobuf, with ONNX from the prefix $1. Its folder lies beside the
# preset's own, so the compiler cache already holds the folders that need no protobuf.
with_protobuf() {
  local folder=build/${program##*/}
  configure quick -B "$folder" -DCMAKE_PREFIX_PATH="$1"
  grep "^ONNX_DIR:PATH=$1/" "$folder/CMakeCache.txt"
  cmake --build "$folder" --target golden_proto --parallel 1
  "$folder/bin/golden_proto"
}

row_debian_protobuf() { with_protobuf /usr; }
row_conda_protobuf() { with_protobuf "$oracle"; }

# The slow ones among the packaging tests.
row_header_only_consumer() { CMAKE_GENERATOR=Ninja tests/packaging/consume.sh header_only; }
row_shared_library() { CMAKE_GENERATOR=Ninja tests/packaging/consume.sh shared_library; }

row_headers_alone() {
  configure quick -B build/headers_alone
  cmake --build build/headers_alone --target headers_alone --parallel 1
}

packages_of_rows() {
  local row
  for row; do echo "${row_packages[$row]:-}"; done
}

# Runs one row, and leaves its output in a log and its exit status in a file.
run_row() {
  local program=$matrix/$1 status
  SECONDS=0
  set +e
  (
    set -e
    "row_$1"
  ) >"$program.log" 2>&1
  status=$?
  echo $status >"$program.status"
  printf '%-22s %-6s %4d s\n' "$1" "$( ((status)) && echo FAILED || echo ok)" $SECONDS
}

command_matrix() {
  local rows=("$@") row failures=0
  case ${1:-} in
    "") rows=("${quick_rows[@]}" "${other_rows[@]}") ;;
    quick) rows=("${quick_rows[@]}") ;;
  esac
  for row in "${rows[@]}"; do
    [[ $(type -t "row_$row") == function ]] || fail "there is no row '$row', only: ${quick_rows[*]} ${other_rows[*]}"
    [[ $row != conda_protobuf ]] || need_oracle
    # shellcheck disable=SC2086  # one word for each pin
    [[ ! -v row_pins[$row] ]] || make_environment "$cache/$row" ${row_pins[$row]} ||
      fail "the row $row needs ${row_pins[$row]}: install micromamba or conda"
  done
  # shellcheck disable=SC2046  # one word for each package
  need_test_packages $(packages_of_rows "${rows[@]}")
  mkdir -p $matrix/xxhash
  cp -p /usr/include/xxhash.h $matrix/xxhash
  rm -f $matrix/*.status

  say "Running the matrix; the logs are in $matrix"
  for row in "${rows[@]}"; do
    while (($(jobs -pr | wc -l) >= jobs)); do wait -n; done
    run_row "$row" &
  done
  wait
  for row in "${rows[@]}"; do
    if [[ $(<"$matrix/$row.status") != 0 ]]; then
      say "$row failed"
      tail -n 40 "$matrix/$row.log"
      failures=$((failures + 1))
    fi
  done
  echo "matrix: $((${#rows[@]} - failures)) passed, $failures failed"
  ((failures == 0)) || exit 1
  (($#)) || run_suite single-header
}
