# shellcheck shell=bash
# Sourced by run-tests and bench/run. Installs what the lab lacks, and exports VERBENA_LAB_LIBFABRIC2.

lab_packages=(gcc libc6-dev shellcheck iproute2 nftables util-linux bsdutils libfabric-dev libfabric-bin libucx0
  qemu-system-x86 busybox-static cpio kmod libibverbs-dev librdmacm-dev ibverbs-providers ibverbs-utils rdmacm-utils
  perftest xz-utils)
lab_cache=${XDG_CACHE_HOME:-$HOME/.cache}/verbena

install_debian_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: ${lab_packages[*]}" >&2
    return
  fi
  for package in "${lab_packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing Debian packages: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Debian has only libfabric 1.x. Without a conda client the tests on 2.x are left out, except in CI.
install_libfabric_2() {
  local client prefix=$lab_cache/libfabric-2
  export VERBENA_LAB_LIBFABRIC2=${VERBENA_LAB_LIBFABRIC2:-$prefix/lib/libfabric.so.1}
  [[ -e $VERBENA_LAB_LIBFABRIC2 ]] && return
  if client=$(type -P micromamba || type -P mamba || type -P conda); then
    echo "Installing libfabric 2.6 from conda-forge into $prefix" >&2
    "$client" create -q -y -p "$prefix" --override-channels -c conda-forge libfabric=2.6 >&2
    return
  fi
  echo "libfabric 2.x is missing: install micromamba, or set VERBENA_LAB_LIBFABRIC2 to a libfabric.so.1 of 2.x." >&2
  [[ -z ${CI:-} ]] || exit 1
  echo "Leaving out everything that needs it." >&2
  unset VERBENA_LAB_LIBFABRIC2
}

PATH=$PATH:/usr/sbin:/sbin
install_debian_packages
install_libfabric_2
