# shellcheck shell=bash
# Sourced by run-tests and bench/run. Installs what the lab lacks, and exports VERBENA_LAB_LIBFABRIC2,
# VERBENA_LAB_UCX and VERBENA_LAB_CUDA_HEADER.

lab_packages=(gcc libc6-dev shellcheck iproute2 nftables util-linux bsdutils libfabric-dev libfabric-bin libucx0
  qemu-system-x86 busybox-static cpio kmod libibverbs-dev librdmacm-dev ibverbs-providers ibverbs-utils rdmacm-utils
  acl perftest strace openssl xz-utils make python3-pyverbs python3-scapy binutils-aarch64-linux-gnu)
lab_cache=${XDG_CACHE_HOME:-$HOME/.cache}/verbena

install_debian_packages() {
  local package missing=() as_root=() wants_headers=0
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: ${lab_packages[*]} linux-headers-common" >&2
    return
  fi
  for package in "${lab_packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  compgen -G '/usr/src/linux-headers-*-common' >/dev/null || wants_headers=1
  ((${#missing[@]} || wants_headers)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  # The package with the mailbox layouts is named for the kernel's release.
  ((!wants_headers)) || missing+=("$(apt-cache pkgnames linux-headers- | grep -E '[0-9]-common$' | sort -V | tail -n 1)")
  echo "Installing Debian packages: ${missing[*]}" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Debian's releases of these are too old, or not free. Without a conda client their tests are left out, except in CI.
install_from_conda_forge() { # VARIABLE PACKAGE FOLDER PATH-IN-FOLDER
  local client prefix=$lab_cache/$3
  export "$1=${!1:-$prefix$4}"
  [[ -e ${!1} ]] && return
  if client=$(type -P micromamba || type -P mamba || type -P conda); then
    echo "Installing $2 from conda-forge into $prefix" >&2
    "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "$2" >&2
    return
  fi
  echo "$2 is missing: install micromamba, or set $1 as docs/testing.md says." >&2
  [[ -z ${CI:-} ]] || exit 1
  echo "Leaving out everything that needs it." >&2
  unset "$1"
}

PATH=$PATH:/usr/sbin:/sbin
install_debian_packages
install_from_conda_forge VERBENA_LAB_LIBFABRIC2 libfabric=2.6 libfabric-2 /lib/libfabric.so.1
install_from_conda_forge VERBENA_LAB_UCX ucx=1.22 ucx ''
install_from_conda_forge VERBENA_LAB_CUDA_HEADER cuda-cudart-dev_linux-64=13.2 cuda /targets/x86_64-linux/include/cuda.h
