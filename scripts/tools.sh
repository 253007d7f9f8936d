# shellcheck shell=bash
# Finds the tools of scripts/test and scripts/generate, and installs those that are missing. All but Debian's
# packages go to a cache folder, which NDPRESS_TOOLS may name.

readonly CBINDGEN_VERSION=0.29.4
readonly FLATC_VERSION=25.12.19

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

# The oldest Rust that ndpress supports, with the standard library for aarch64. Puts it first on the PATH.
need_oldest_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    need_conda rust "rust=$version" "rust-std-aarch64-unknown-linux-gnu=$version" && PATH=$tools/rust/bin:$PATH
}

need_rust() {
    need_apt cc=build-essential || exit
    have cargo || need_oldest_rust || { say "Rust is needed: install it, or put micromamba on the PATH" && exit 1; }
    if ! { cargo fmt --version && cargo clippy --version; } &>/dev/null && have rustup; then
        say "installing rustfmt and clippy with rustup"
        rustup component add rustfmt clippy
    fi
}

# A virtual environment with the linters and the programs that ndpress is compared with. Puts it first on the PATH.
need_python() {
    local venv=$tools/python wanted
    wanted=$(cat scripts/requirements.txt tests/peers/requirements.txt)
    if [[ ! -f $venv/packages || $(<"$venv/packages") != "$wanted" ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_apt /usr/share/doc/python3-venv=python3-venv || return
        say "installing the Python tools into $venv"
        python3 -m venv "$venv" || exit
        "$venv/bin/pip" install --quiet --disable-pip-version-check \
            -r scripts/requirements.txt -r tests/peers/requirements.txt || exit
        echo "$wanted" >"$venv/packages"
    fi
    PATH=$venv/bin:$PATH
}
