#!/usr/bin/env bash
# Builds and runs consumer/ outside the checkout, getting the library by the given route.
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

consume() {
  cmake -S consumer -B build "$@"
  cmake --build build
  build/consumer
}

case $route in
  installed_and_moved)
    install_library first
    mv first "moved prefix"
    consume -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
    ;;
  cpack_archive)
    configure_library
    cpack --config library/CPackConfig.cmake
    rm -rf source library _CPack_Packages
    mkdir unpacked
    tar -xf OnnxDetBuilder-*.tar.gz -C unpacked --strip-components 1
    consume -DCMAKE_PREFIX_PATH="$PWD/unpacked" -DWITH_PROTOBUF=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ONNX=ON
    ;;
  fetch_content)
    git -C source init --quiet --initial-branch main
    git -C source add .
    git -C source -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m Library
    consume -DLIBRARY_URL="file://$PWD/source" -DBUILD_TESTING=ON -DCOMPILED=ON
    ;;
  subdirectory)
    consume -DLIBRARY_DIR="$PWD/source" -DBUILD_TESTING=ON -DWITH_PROTOBUF=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ONNX=ON
    ;;
  single_header)
    install_library prefix
    mkdir -p alone/onnxdet
    mv prefix/share/onnxdet/onnxdet.hpp alone/onnxdet
    rm -rf prefix
    echo '#error the single header must not need xxhash.h' >alone/xxhash.h
    consume -DSINGLE_HEADER_DIR="$PWD/alone" -DWITH_PROTOBUF=OFF
    ;;
  host_protos)
    install_library prefix
    consume -DCMAKE_PREFIX_PATH="$PWD/prefix" -DHOST_PROTOS=ON -DCMAKE_DISABLE_FIND_PACKAGE_ONNX=ON
    ;;
  *)
    echo "unknown route: $route" >&2
    exit 2
    ;;
esac
