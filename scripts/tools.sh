# shellcheck shell=bash
# What the scripts share: builds, and finding their tools. A missing tool is installed: all but Debian's packages into
# a cache folder, which NDPRESS_TOOLS may name.
#
# shellcheck disable=SC2034 # The scripts use these variables.

readonly RELEASED_COMMIT=9d5b1cc753ea5a381726e9e0c2abb6eafbb3fcd9 # 0.1.0
readonly CBINDGEN_VERSION=0.29.4
readonly FLATC_VERSION=25.12.19
# Code for these is only type-checked.
readonly OTHER_SYSTEMS=(aarch64-apple-darwin x86_64-pc-windows-msvc)
readonly EVERYTHING=(--locked --workspace --features ndpress/capi)
# With an example among them, dependencies get the features that tests ask for, so that one build serves both.
readonly PRODUCTS=(--lib --bins --examples)

# The extension uses Python's stable ABI. Without this, PyO3 is built anew for each Python that comes first on the PATH.
export PYO3_NO_PYTHON=1

target=${CARGO_TARGET_DIR:-$PWD/target}
release=$target/release
cores=$(getconf _NPROCESSORS_ONLN)
tools=${NDPRESS_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ndpress/tools}
PATH=$tools/bin:$tools/flatc/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }
has_version() { [[ $("$1" --version 2>/dev/null) == *" $2"* ]]; }

# need_conda FOLDER PACKAGE...: fails if there is no micromamba to install them with.
need_conda() {
    local folder=$tools/$1
    shift
    [[ -f $folder/packages && $(<"$folder/packages") == "$*" ]] && return
    have micromamba || return
    say "installing $* from conda-forge into $folder"
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2 || exit
    echo "$*" >"$folder/packages"
}

need_cbindgen() {
    has_version cbindgen $CBINDGEN_VERSION && return
    say "installing cbindgen $CBINDGEN_VERSION into $tools"
    # Without optimization it builds in a third of the time, and still runs in a second.
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --force --root "$tools" \
        cbindgen@$CBINDGEN_VERSION
    hash -r
}

# Sets `released` to a folder with the source of the last release. That comes from git's history, or from the remote
# of a shallow clone. A checkout that has neither can name such a folder in NDPRESS_RELEASED_SOURCE.
need_released_source() {
    released=${NDPRESS_RELEASED_SOURCE:-$tools/source-$RELEASED_COMMIT}
    [[ -f $released/Cargo.toml ]] && return
    if ! { git cat-file -e $RELEASED_COMMIT || git fetch --quiet --depth=1 origin $RELEASED_COMMIT; } 2>/dev/null; then
        say "git lacks the last release, commit $RELEASED_COMMIT; name its source in NDPRESS_RELEASED_SOURCE"
        return 1
    fi
    git archive --prefix="${released##*/}.part/" $RELEASED_COMMIT | { mkdir -p "$tools" && tar -xC "${released%/*}"; } &&
        mv "$released.part" "$released"
}

# Debian's flatc is too old for the flatbuffers crate.
need_flatc() {
    has_version flatc $FLATC_VERSION && return
    need_conda flatc flatbuffers=$FLATC_VERSION && hash -r
}

# need_apt PROBE=PACKAGE...: a probe is a command, or a file's path. Fails if a package cannot be installed.
need_apt() {
    local pair missing=() as_root=()
    for pair in "$@"; do
        have "${pair%%=*}" || [[ ${pair%%=*} == /* && -e ${pair%%=*} ]] || missing+=("${pair#*=}")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if ! have apt-get || ! "${as_root[@]}" true 2>/dev/null; then
        say "cannot install ${missing[*]}: that takes apt-get, and root or sudo"
        return 1
    fi
    say "installing ${missing[*]} with apt-get"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# The oldest Rust that ndpress supports, with the standard libraries for other systems. Puts it first on the PATH.
need_oldest_rust() {
    local version triple libraries=()
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    for triple in aarch64-unknown-linux-gnu "${OTHER_SYSTEMS[@]}"; do libraries+=("rust-std-$triple=$version"); done
    need_conda rust "rust=$version" "${libraries[@]}" && PATH=$tools/rust/bin:$PATH
}

need_rust() {
    need_apt cc=build-essential || exit
    have cargo || need_oldest_rust || { say "Rust is needed: install it, or put micromamba on the PATH" && exit 1; }
    if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null && have rustup; then
        say "installing rustfmt and clippy with rustup"
        rustup component add rustfmt clippy
    fi
}

# need_venv NAME REQUIREMENTS_FILE...: puts a virtual environment with those packages first on the PATH.
need_venv() {
    local venv=$tools/$1 wanted
    shift
    wanted=$(cat "$@")
    if [[ ! -f $venv/packages || $(<"$venv/packages") != "$wanted" ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_apt /usr/share/doc/python3-venv=python3-venv || return
        say "installing the packages of $* into $venv"
        python3 -m venv "$venv" || exit
        "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@/#/--requirement=}" || exit
        echo "$wanted" >"$venv/packages"
    fi
    PATH=$venv/bin:$PATH
}

# The linters, and the programs that the tests compare ndpress with.
need_python() { need_venv python scripts/requirements.txt tests/peers/requirements.txt; }

# A Python with PyTorch, and with what else the Python package is tested with, first on the PATH. PyTorch comes from
# conda-forge, since PyPI's brings gigabytes of CUDA. Fails if there is no micromamba.
need_torch() {
    local folder=$tools/torch requirements=python/tests/requirements.txt
    need_conda torch python=3.12 pytorch-cpu pip || return
    if ! cmp -s $requirements "$folder/requirements.txt"; then
        say "installing the packages of $requirements into $folder"
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
            --no-compile --requirement $requirements || exit
        cp $requirements "$folder/requirements.txt"
    fi
    PATH=$folder/bin:$PATH
}

# build FOLDER CMAKE_OPTION...
build() {
    cmake -S . -G "Unix Makefiles" -B "$@" --log-level=WARNING
    cmake --build "$1" --parallel "$cores" -- --no-print-directory | { grep -v '^\[' || true; }
}

# cargo_release SUBCOMMAND ARGUMENT...: CMake names the compiler too, and some crates are built anew when that name changes.
cargo_release() { RUSTC=$(command -v rustc) cargo "$1" --release "${EVERYTHING[@]}" "${@:2}"; }
build_release() { cargo_release build "${PRODUCTS[@]}"; }

# The Python package as its wheel has it, in build/python. maturin would compile the library once more.
build_python() {
    local suffix=so
    [[ $(uname) != Darwin ]] || suffix=dylib
    build_release
    rm -rf build/python
    mkdir -p build/python/ndpress/plugins
    cp python/ndpress/*.py python/ndpress/*.pyi python/ndpress/py.typed build/python/ndpress
    cp "$release/libndpress_python.$suffix" build/python/ndpress/_native.abi3.so
    cp "$release/libh5ndpress.$suffix" build/python/ndpress/plugins
}

# The libraries, the harness and the examples, in build/native.
build_native() {
    local IFS=';'
    build build/native -DNDPRESS_CARGO_TARGET_DIR="$target" -DNDPRESS_CARGO_ARGUMENTS="--workspace;${PRODUCTS[*]}"
}

run_ctest() { ctest --test-dir "$@" --parallel "$cores" --output-on-failure --no-tests=error | grep -v -e Start -e Passed; }

maven() { MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" mvn --batch-mode --no-transfer-progress "$@"; }

need_aarch64() { need_apt aarch64-linux-gnu-g++=g++-aarch64-linux-gnu qemu-aarch64=qemu-user && need_oldest_rust; }
