# shellcheck shell=bash
# What .ci/run and .ci/cross share.

step() {
    printf '\n==> %s\n' "$*"
    "$@"
}

from_debian() {
    step apt-get update -qq
    DEBIAN_FRONTEND=noninteractive step apt-get install -qq -y --no-install-recommends "$@"
}

# from_conda_forge NAME PACKAGE...: installs into target/tools/NAME, and puts that first on PATH.
from_conda_forge() {
    local prefix=$PWD/target/tools/$1
    shift
    if ! command -v micromamba >/dev/null; then
        echo "install micromamba, which is needed to fetch: $*" >&2
        return 1
    fi
    [[ -d $prefix/bin ]] || step micromamba create -q -y -p "$prefix" -c conda-forge "$@"
    PATH=$prefix/bin:$PATH
}
