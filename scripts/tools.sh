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
