# Installs packages and builds. The other scripts source it from the top of the tree.
# shellcheck shell=bash

BUILD_PACKAGES=(gcc g++ make autoconf automake libtool pkg-config python3 libopenmpi-dev
    libunwind-dev libhwloc-dev libdw-dev libzstd-dev libjansson-dev zlib1g-dev)
# shellcheck disable=SC2034 # For the scripts that source this.
TEST_PACKAGES=(openmpi-bin libcmocka-dev python3-pytest python3-pytest-xdist gfortran python3-mpi4py lammps
    lammps-examples hpcc gromacs libotf2-trace-dev otf2-tools xz-utils libpapi-dev libpetsc-real-dev
    clang libclang-rt-dev libomp-dev libtbb-dev libtrilinos-kokkos-dev valgrind python3-pandas)

# Open MPI refuses to run as root, or with more ranks than cores, unless it is told to.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# install_missing PACKAGE...: on Debian and Ubuntu, installs what is missing of the packages that
# the build needs and those given. Elsewhere it only lists them.
install_missing() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu. It needs what those call: ${BUILD_PACKAGES[*]} $*"
        return
    fi
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null && return
    say "could not install them. Ask an administrator to run: apt-get install ${missing[*]}"
    exit 1
}

# unpack_openblas FOLDER: for one test. Installed, it would become every other program's BLAS too.
unpack_openblas() {
    [[ -d $1/openblas ]] || ! command -v apt-get >/dev/null ||
        (cd "$1" && quietly step.log apt-get download libopenblas0-pthread &&
            dpkg -x libopenblas0-pthread_*.deb openblas)
}

# quietly LOG COMMAND...: shows the command's output only if it fails.
quietly() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 || {
        tail -n 60 "$log" >&2
        return 1
    }
}

# build_in FOLDER CONFIGURE_ARGUMENT...: builds there, and installs under FOLDER/prefix.
build_in() {
    local folder=$PWD/$1
    shift
    local arguments=("--prefix=$folder/prefix" "$@")
    mkdir -p "$folder"
    say "building in $folder, which takes a minute or two at first"
    [[ -x configure ]] || quietly "$folder/step.log" autoreconf -i || return
    if [[ ! -f $folder/Makefile || $(cat "$folder/arguments" 2>/dev/null) != "${arguments[*]}" ]]; then
        (cd "$folder" && quietly step.log ../configure "${arguments[@]}" &&
            quietly step.log make clean) || return
        echo "${arguments[*]}" >"$folder/arguments"
    fi
    quietly "$folder/step.log" make -C "$folder" -j "$(nproc)" install
}

# prepare_page_tools FOLDER: installs and builds what tests and measures the page of `mpiprof view`.
# Debian's npm conflicts with other builds of Node.js, so it is installed only where there is none.
prepare_page_tools() {
    command -v npm >/dev/null || install_missing npm
    [[ -n ${CHROMIUM-} ]] || command -v chromium chromium-browser google-chrome >/dev/null ||
        install_missing chromium
    [[ -n ${FIREFOX-} ]] || command -v firefox-esr firefox >/dev/null || install_missing firefox-esr
    if ! cmp -s package-lock.json node_modules/installed-from; then
        quietly "$1/step.log" npm ci --no-audit --no-fund || return
        cp package-lock.json node_modules/installed-from
    fi
    quietly "$1/step.log" make -C "$1" tests/viewer/synthetic
}
