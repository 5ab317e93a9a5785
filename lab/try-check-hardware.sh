#!/usr/bin/env bash
# Runs scripts/check-hardware.sh on the ConnectX model and in the Soft-RoCE guest, and checks its reports.
#
#   lab/try-check-hardware.sh [model] [guest]
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
source scripts/jdk.sh
scripts/check-hardware.sh --build-only
report=contract/target/hardware-report.txt
check=(scripts/check-hardware.sh --no-build --iterations 20 --report "$report")

fail() {
  echo "try-check-hardware.sh: $1; see $report" >&2
  exit 1
}

expect() { # PATTERN...
  local pattern
  for pattern; do grep -qE "$pattern" "$report" || fail "no line matches $pattern"; done
}

expect_success() { # TRANSPORT
  local op
  expect '^verbena check: passed' "^the contract suite on $1: passed" '^SUCCESSFUL '
  for op in send write read; do expect "^verbena/$1 +$op( +[0-9.]+){2}$" "^perftest +$op( +[0-9.]+){2}$"; done
}

model() (
  export MLX5SIM_DEVICES=2 MLX5SIM_STATE=$PWD/contract/target/model-state VERBENA_SECRET='not for the report'
  make -s -C lab/mlx5sim
  rm -f "$MLX5SIM_STATE"
  MLX5SIM_WITH=small_switch lab/mlx5sim/mlx5sim-run "${check[@]}" && fail "a path that loses packets passed"
  expect '^verbena check: FAILED' VERBENA_MTU
  lab/mlx5sim/mlx5sim-run "${check[@]}" --peer-device mlx5_1
  expect_success verbs
  expect_success mlx5
  ! grep -qF "$VERBENA_SECRET" "$report" || fail "the secret is in the report"
)

guest() {
  local options='-Dverbena.lab.guest=true -Dverbena.connect.timeout=100s -XX:+UseSerialGC -XX:TieredStopAtLevel=1'
  # The whole suite has a run of its own in the guest.
  options+=' -Dverbena.lab.only=BlockingTest,LargeMessagesTest'
  # The libraries' folder is the local Maven repository, wherever that is.
  lab/softroce --timeout 3000 --share "$(tr : '\n' <contract/target/libraries | sed -n '\|/org/junit/|{s|/org/junit/.*||p;q}')" \
    env VERBENA_LAB_JAVA_OPTIONS="$options" "${check[@]}"
  expect_success verbs
}

(($#)) || set -- model guest
for place; do
  case $place in
    model) model ;;
    guest) guest ;;
    *) fail "it runs on the model or in the guest, and not on $place" ;;
  esac
done
