#!/usr/bin/env bash
# Runs the GPU tests and benchmarks on this host's first NVIDIA GPU. It needs no RDMA adapter.
#
#   scripts/check-gpu.sh [--stand-in] [OPTION OF bench/run]...
#
# --stand-in runs the same on the lab's stand-in for libcuda, whose figures mean nothing.
set -euo pipefail
script=$(readlink -f "${BASH_SOURCE[0]}")
cd "$(dirname "$script")/.."
if [[ " $* " == *' --help '* ]]; then
  sed -n '2,/^set /s/^# \?//p' "$script"
  exit
fi

gpu=real
if [[ ${1:-} == --stand-in ]]; then
  gpu=stand-in
  shift
  set -- -1 --rounds 1 --warm-up 0 "$@"
elif ! nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null; then
  echo "check-gpu.sh: nvidia-smi shows no GPU here; install NVIDIA's driver, or pass --stand-in." >&2
  exit 1
fi
source scripts/jdk.sh
require_maven
source scripts/lab.sh

# Time on a GPU is scarce, so a failed test does not keep the rest from running.
status=0
mvn -B --no-transfer-progress --fail-at-end -Dunchecked -Dmaven.javadoc.skip -Dquick -DwithoutLibfabric2 \
  -Dverbena.lab.gpu=$gpu -Dsurefire.failIfNoSpecifiedTests=false -pl contract,cli,examples -am \
  -Dtest='dev/verbena/cuda/*Test,Gpu*Test,TensorPipeTest' verify || status=1
bench/run --gpu $gpu "$@" gpu || status=1
exit $status
