# What the commands of tools/dev need: Debian packages, the oracle and the compiler cache.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/onnxdet
oracle=${ONNXDET_ORACLE:-$cache/oracle}
runtime=${ONNXDET_RUNTIME:-$cache/onnxruntime}
jobs=${ONNXDET_JOBS:-$(getconf _NPROCESSORS_ONLN)}

# Paths below the checkout are hashed as relative ones, so another clone finds this one's objects.
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
export CMAKE_CXX_COMPILER_LAUNCHER=ccache

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  printf 'tools/dev: %s\n' "$*" >&2
  exit 1
}

need_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. Going on as if you had: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing what is missing: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19)
lint_packages=(git clang-format-19 shellcheck python3-clang-19 libonnx-dev libprotobuf-dev nlohmann-json3-dev)

need_build_packages() {
  need_packages g++ cmake ninja-build ccache libxxhash-dev libonnx-dev libprotobuf-dev nlohmann-json3-dev libcli11-dev "$@"
}

need_test_packages() {
  need_build_packages catch2 libbenchmark-dev protobuf-compiler git graphviz mold libzip-dev python3-clang-19 "$@"
}

# Whether the environment in folder $1 holds every NAME=VERSION[=BUILD] that follows.
environment_matches() {
  local pin name version build
  for pin in "${@:2}"; do
    IFS='=' read -r name version build <<<"$pin"
    compgen -G "$1/conda-meta/$name-${version}[.-]*$build.json" >/dev/null || return 1
  done
}

# Makes the environment in folder $1 hold the pins that follow. Returns 1 if there is nothing to install them with.
make_environment() {
  environment_matches "$@" && return
  local installer action=create
  installer=$(command -v micromamba || command -v conda) || return 1
  [[ -d $1/conda-meta ]] && action=install
  say "Installing into $1: ${*:2}"
  "$installer" "$action" --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2 ||
    fail "$installer could not install them"
}

make_oracle() {
  local pins
  mapfile -t pins < <(sed -n '/^dependencies:/,$s/^ *- //p' tools/environment.yml)
  make_environment "$oracle" "${pins[@]}" || return
  # onnxruntime's C++ library. It is of another release than the Python package, so it lives apart.
  make_environment "$runtime" 'onnxruntime-cpp=1.24=*cpu'
  # From the environment, every configure finds it, those of the packaging tests too.
  export onnxruntime_DIR=$runtime/lib/cmake/onnxruntime
}

need_oracle() { make_oracle || fail "this needs the oracle (tools/environment.yml): install micromamba or conda"; }

command_oracle() {
  need_oracle
  echo "$oracle"
}

# One call of apt, while the oracle is installed: both mostly wait for the network.
command_setup() {
  need_oracle &
  local oracle_process=$!
  # shellcheck disable=SC2046  # one word for each package
  need_test_packages "${lint_packages[@]}" clang-tidy-19 "${sanitizer_packages[@]}" $(packages_of_rows "${quick_rows[@]}")
  wait $oracle_process
}
