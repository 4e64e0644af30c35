#!/usr/bin/env bash
# Builds and runs consumer/ outside the checkout, getting the library by the given route.
#
# The whole library takes a minute to compile. So the header-only targets get a tiny program, and the compiled ones are
# built with the paths and flags of the repository's own build, whose objects a compiler cache then holds already.
set -euo pipefail
route=$1
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CCACHE_BASEDIR=$PWD

# Only what a package is made from: no tests, examples or tools, so building any of them would fail.
mkdir source
cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include} source
cp -R "$root/tests/packaging/consumer" .

configure_library() { cmake -S source -B library -DBUILD_TESTING=OFF; }

install_library() {
  configure_library
  cmake --install library --prefix "$PWD/$1"
  rm -rf source library
}

# Builds the consumer in the folder $1 with the options that follow, and runs it.
consume() {
  cmake -S consumer -B "$1" -DWARNINGS="${WARNINGS:-}" "${@:2}"
  cmake --build "$1"
  "$1/consumer"
}

fail() {
  echo "$*" >&2
  exit 1
}

# Lists the objects of the library that were built below the folder $1.
compiled_bodies() { find "$1" -name '*.o' -path '*/onnxdet_bodies/*'; }

# Links the header-only target, and then the compiled one. $1 is the folder that holds the library's include/.
consume_both_ways() {
  consume tiny -DPROGRAM=tiny -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  [[ -z $(compiled_bodies tiny) ]] || fail "the bodies were compiled, though nothing links them"
  grep -q -- '-fPIC.*onnxdet_bodies' tiny/compile_commands.json || fail "the bodies could not go into a shared library"
  consume "$PWD/$1/build/consumer" -DPROGRAM=compiled -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
    -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON -DFETCHCONTENT_SOURCE_DIR_ONNXDETBUILDER="$PWD/$1" --no-warn-unused-cli "${@:2}"
}

without_onnx=(-DWITH_PROTOBUF=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ONNX=ON -DCMAKE_DISABLE_FIND_PACKAGE_onnxruntime=ON)

case $route in
  installed_and_moved)
    install_library first
    mv first "moved prefix"
    consume_both_ways "moved prefix" -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
    ;;
  cpack_archive)
    configure_library
    cpack --config library/CPackConfig.cmake
    rm -rf source library _CPack_Packages
    mkdir unpacked
    tar -xf OnnxDetBuilder-*.tar.gz -C unpacked --strip-components 1
    consume_both_ways unpacked -DCMAKE_PREFIX_PATH="$PWD/unpacked" "${without_onnx[@]}"
    ;;
  fetch_content)
    git -C source init --quiet --initial-branch main
    git -C source add .
    git -C source -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m Library
    consume_both_ways tiny/_deps/onnxdetbuilder-src -DLIBRARY_URL="file://$PWD/source" -DBUILD_TESTING=ON
    ;;
  subdirectory)
    consume_both_ways source -DLIBRARY_DIR="$PWD/source" -DBUILD_TESTING=ON "${without_onnx[@]}"
    ;;
  minimal)
    consume source/build/consumer -DPROGRAM=minimal -DLIBRARY_DIR="$PWD/source" -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
      -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON "${without_onnx[@]}"
    compiled_bodies source/build/consumer >compiled
    [[ -s compiled ]] || fail "no compiled bodies were found"
    ! grep -E "/onnxdet_bodies/onnxdet/(${PARTS// /|})[./]" compiled || fail "an optional part was compiled"
    ;;
  installed_compiled)
    cmake -S source -B source/build/library -DBUILD_TESTING=OFF -DONNXDET_INSTALL_COMPILED=ON -DCMAKE_BUILD_TYPE=None \
      -DCMAKE_CXX_FLAGS="${WARNINGS:-}" -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
      -DCMAKE_DISABLE_FIND_PACKAGE_onnxruntime=ON
    cmake --build source/build/library
    cmake --install source/build/library --prefix "$PWD/first"
    rm -rf source
    mv first "moved prefix"
    # The flags are those of the other routes, whose objects the compiler cache holds.
    found=(-DCMAKE_PREFIX_PATH="$PWD/moved prefix" -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON)
    consume "moved prefix/build/with_onnx" -DPROGRAM=compiled "${found[@]}"
    consume "moved prefix/build/without_onnx" -DPROGRAM=compiled "${found[@]}" "${without_onnx[@]}"
    [[ -z $(compiled_bodies "moved prefix/build") ]] || fail "the bodies were compiled, though they are installed"
    ;;
  single_header)
    install_library prefix
    mkdir -p alone/onnxdet
    mv prefix/share/onnxdet/onnxdet.hpp alone/onnxdet
    rm -rf prefix
    echo '#error the single header must not need xxhash.h' >alone/xxhash.h
    # The manual's two steps, with every optional part that needs no outside library.
    read -ra compile <<<"${CXX:-c++} -std=c++20 -Ialone -Wall -Wextra -Wpedantic -Wconversion -Werror ${PART_MACROS:-}"
    "${compile[@]}" -DONNXDET_IMPLEMENTATION -c -x c++ alone/onnxdet/onnxdet.hpp -o onnxdet.o
    "${compile[@]}" -DONNXDET_COMPILED -DWITH_PROTOBUF=0 consumer/{main,layer}.cpp onnxdet.o -o program
    ./program
    "${compile[@]}" -DONNXDET_COMPILED consumer/editing.cpp onnxdet.o -o editing
    ./editing
    ;;
  host_protos)
    install_library prefix
    consume build -DPROGRAM=own_bodies -DCMAKE_PREFIX_PATH="$PWD/prefix" -DHOST_PROTOS=ON \
      -DCMAKE_DISABLE_FIND_PACKAGE_ONNX=ON
    ;;
  run_component)
    install_library prefix
    running=(-DPROGRAM=running -DCMAKE_PREFIX_PATH="$PWD/prefix")
    ! cmake -S consumer -B refused "${running[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_onnxruntime=ON 2>refusal ||
      fail "the component was found without onnxruntime"
    grep -q onnxruntime-cpp refusal || fail "the refusal does not say what to install"
    consume "$PWD/prefix/build/consumer" "${running[@]}" -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
      -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON
    if [[ -n ${COMMAND_BUILD:-} ]]; then
      cmake --install "$COMMAND_BUILD" --prefix "$PWD/command"
      env -u LD_LIBRARY_PATH command/bin/onnxdet run relu.onnx
    fi
    ;;
  safetensors_component)
    install_library prefix
    reading=(-DPROGRAM=checkpoint -DCMAKE_PREFIX_PATH="$PWD/prefix")
    ! cmake -S consumer -B refused "${reading[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON 2>refusal ||
      fail "the component was found without nlohmann/json"
    grep -q nlohmann-json3-dev refusal || fail "the refusal does not say what to install"
    consume "$PWD/prefix/build/consumer" "${reading[@]}" -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
      -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON
    ;;
  header_only)
    install_library prefix
    consume build -DPROGRAM=header_only -DCMAKE_PREFIX_PATH="$PWD/prefix"
    ;;
  shared_library)
    install_library prefix
    consume build -DPROGRAM=compiled -DSHARED_LAYER=ON -DCMAKE_PREFIX_PATH="$PWD/prefix"
    ;;
  *)
    fail "unknown route: $route"
    ;;
esac
