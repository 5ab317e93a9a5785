#!/usr/bin/env bash
# Tries Verbena on this host's adapter, between two processes, and writes a report to send us.
#
#   scripts/check-hardware.sh [OPTION]...
#
#   --device NAME[:PORT]       the port to test; by default the first that is active
#   --peer-device NAME[:PORT]  the other process's port; by default the same
#   --transport NAMES          verbs, mlx5, gga, or a list; by default verbs, and mlx5 where it is available
#   --iterations N             operations in each measurement; by default as time allows
#   --report FILE              hardware-report.txt by default
#   --build-only               build and stop, for a host without Maven that shares this folder
#   --no-build                 use what was built before
#
# It runs verbena info, verbena check, the contract suite, and verbena perf beside perftest's programs. It follows the
# VERBENA_ settings, and exits 1 if a step failed.
set -euo pipefail
script=$(readlink -f "${BASH_SOURCE[0]}")
root=$(dirname "$(dirname "$script")")
jar=$root/cli/target/verbena.jar
libraries=$root/contract/target/libraries

wrong_usage() {
  echo "check-hardware.sh: $1; see --help" >&2
  exit 2
}

device=${VERBENA_DEVICE:-} peer='' transports='' iterations='' report=hardware-report.txt mode=all
while (($#)); do
  case $1 in
    --help | -h) sed -n '2,/^set /s/^# \?//p' "$script" && exit ;;
    --build-only | --no-build) mode=$1 && shift && continue ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --device) device=${2:-} ;;
    --peer-device) peer=${2:-} ;;
    --transport) transports=$(tr 'A-Z,' 'a-z ' <<<"${2:-}") ;;
    --iterations) iterations=${2:-} ;;
    --report) report=${2:-} ;;
    *) wrong_usage "there is no option $1" ;;
  esac
  [[ -n ${2:-} ]] || wrong_usage "$1 needs a value"
  shift 2
done
device=${device// /} peer=${peer// /}
[[ ${device,,} != auto ]] || device=
[[ $device$peer != *,* ]] || wrong_usage "it tests one port at a time, so name one with --device"
[[ $iterations =~ ^([1-9][0-9]{0,8})?$ ]] || wrong_usage "--iterations must be a positive number"
[[ "$transports " =~ ^\ *((verbs|mlx5|gga)\ +)*$ ]] || wrong_usage "--transport takes verbs, mlx5 and gga"

# shellcheck source=scripts/jdk.sh
source "$root/scripts/jdk.sh"
if [[ $mode != --no-build ]]; then
  require_maven
  "$root/verbena" --version >&2
  mvn -B -q -f "$root/pom.xml" -Dunchecked -pl contract -am test-compile dependency:build-classpath \
    -DexcludeGroupIds=dev.verbena -Dmdep.outputFile=target/libraries >&2
fi
[[ $mode != --build-only ]] || exit 0
[[ -f $jar && -f $libraries ]] || wrong_usage "nothing is built yet, so run it with --build-only first"

# Both processes are on loopback, and the suite has secrets and transports of its own.
unset VERBENA_SECRET VERBENA_SECRET_FILE VERBENA_TRANSPORT VERBENA_DEVICE
read -ra java <<<"${VERBENA_LAB_JAVA_OPTIONS:-}"
java=("$JAVA_HOME/bin/java" "${java[@]}")
verbena=("${java[@]}" -jar "$jar")
: >"$report" || wrong_usage "the report cannot be written"
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT
touch "$work/steps" "$work/figures" "$work/details"

note() {
  echo "$1" | tee -a "$work/steps" >&2
}

# Runs a command, keeps its output in $work/last and for the report, and returns its status.
step() { # TITLE SECONDS COMMAND...
  local status=0 verdict=passed
  timeout -k 10 "$2" "${@:3}" >"$work/last" 2>&1 </dev/null || status=$?
  case $status in
    0) ;;
    124 | 137) verdict="FAILED, as it ran past $2 s" ;;
    *) verdict="FAILED with status $status" ;;
  esac
  note "$1: $verdict"
  { printf '\n== %s\n' "$1" && cat "$work/last"; } >>"$work/details"
  return "$status"
}

# Waits until a file has a match, and fails if the process that should cause it ends first.
await() { # PID PATTERN FILE...
  until grep -qsE "$2" "${@:3}"; do
    kill -0 "$1" 2>/dev/null || return 1
    sleep 0.2
  done
}

finish() {
  {
    echo "Verbena's hardware report, $(date -u '+%F %R') UTC"
    echo "commit: $(git -C "$root" describe --always --dirty 2>/dev/null || echo unknown)"
    echo "host: $(uname -srm), $(nproc) processors,$(sed -n '/^model name/{s/[^:]*://p;q}' /proc/cpuinfo)"
    echo "ports: ${device:-none} to ${peer:-none}"
    printf '\n== Steps\n' && cat "$work/steps"
    if [[ -s $work/figures ]]; then
      printf '\n== Figures\n%-14s %-6s %18s %18s\n' program op 'p50 at 8 B, us' 'Gbit/s at 64 KiB'
      sort -s -k2,2 "$work/figures"
      echo "perftest times a write as half a round trip, and Verbena from its start until it is visible at the peer."
    fi
    cat "$work/details"
  } >"$report"
  echo "Wrote $report. Please send it to us, whatever it says." >&2
  if grep -q FAILED "$work/steps"; then exit 1; fi
  exit 0
}

figure() { # PROGRAM OP MICROSECONDS GIGABITS
  printf '%-14s %-6s %18s %18s\n' "$1" "$2" "${3:--}" "${4:--}" >>"$work/figures"
}

# Prints one number of the last `verbena perf --json`, scaled.
measured() { # OP SIZE KEY FACTOR
  sed -nE "/\"op\":\"$1\",\"size\":$2,/s/.*\"$3\":([0-9]+).*/\1/p" "$work/last" | awk "{printf \"%.2f\", \$1 * $4}"
}

# Runs both ends of one of perftest's programs, and leaves the client's output in $work/last.
perftest() { # PROGRAM SIZE
  local port=$((20000 + RANDOM % 10000)) server options
  options=(-s "$2" -p "$port" -F --report_gbits)
  [[ -z $iterations ]] || options+=(-n "$((iterations < 5 ? 5 : iterations))")
  [[ ! ${VERBENA_GID_INDEX:-} =~ ^[0-9]+$ ]] || options+=(-x "$VERBENA_GID_INDEX")
  [[ ! ${VERBENA_SERVICE_LEVEL:-} =~ ^[0-9]+$ ]] || options+=(-S "$VERBENA_SERVICE_LEVEL")
  [[ ! ${VERBENA_TRAFFIC_CLASS:-} =~ ^[0-9]+$ ]] || options+=(--tclass "$VERBENA_TRAFFIC_CLASS")
  [[ ! ${VERBENA_MTU:-} =~ ^[0-9]+$ ]] || options+=(-m "$VERBENA_MTU")
  # Where it can, the server listens only on loopback. Later releases have a switch for that.
  case $("$1" --help 2>&1 || true) in
    *--bind_source_ip*) options+=(--bind_source_ip --source_ip 127.0.0.1) ;;
    *--source_ip*) options+=(--source_ip 127.0.0.1) ;;
  esac
  timeout 300 "$1" -d "${peer%:*}" -i "${peer#*:}" "${options[@]}" >"$work/perftest" 2>&1 </dev/null &
  server=$!
  if await "$server" ":$(printf %04X "$port") 0+:0000 0A" /proc/net/tcp /proc/net/tcp6; then
    step "$1" 300 "$1" -d "${device%:*}" -i "${device#*:}" "${options[@]}" 127.0.0.1 || kill "$server" 2>/dev/null || true
  else
    note "$1: FAILED, as its server did not listen"
    : >"$work/last"
  fi
  wait "$server" || cat "$work/perftest" >>"$work/details"
}

step "verbena info" 300 "${verbena[@]}" info || finish
if [[ -z $device ]]; then
  device=$(sed -nE '/ port [0-9]+ is active/{s/.* ([^ ]+) port ([0-9]+) is active.*/\1:\2/p;q}' "$work/last")
fi
if [[ -z $device ]]; then
  note "finding a port: FAILED, as none is active; verbena info says why"
  finish
fi
if [[ -z ${transports// /} ]]; then
  transports=verbs
  ! grep -qE '^  mlx5 +used when named' "$work/last" || transports+=' mlx5'
fi
peer=${peer:-$device}
[[ $device == *:* ]] || device+=:1
[[ $peer == *:* ]] || peer+=:1
read -ra transports <<<"$transports"
list=$(IFS=, && echo "${transports[*]}")
if command -v ibv_devinfo >/dev/null; then step ibv_devinfo 60 ibv_devinfo -v -d "${device%:*}" || true; fi

"${verbena[@]}" serve --port 0 --device "$peer" --transport "$list,tcp" >"$work/server" 2>&1 </dev/null &
serving=$!
if ! await "$serving" '^listening on ' "$work/server"; then
  note "verbena serve: FAILED, saying $(<"$work/server")"
  finish
fi
address=$(sed -n 's/^listening on //p' "$work/server")
# If no path works, each of the suite's tests would wait for its timeout.
step "verbena check" 600 "${verbena[@]}" check "$address" --device "$device" --transport "$list" || finish

for transport in "${transports[@]}"; do
  step "the contract suite on $transport" 1800 "${java[@]}" --enable-native-access=ALL-UNNAMED \
    -cp "$root/contract/target/test-classes:$root/lab/target/classes:$jar:$(<"$libraries")" \
    -Dverbena.lab.root="$root" -Dverbena.lab.quickStart=true -Dverbena.lab.contract.transports="$transport" \
    -Dverbena.device="$device" -Dverbena.lab.contract.peerDevice="$peer" dev.verbena.contract.SuiteMain || true

  # A DMA engine carries no messages.
  if [[ $transport == gga ]]; then lanes=gga,tcp ops=write,read; else lanes=$transport ops=send,write,read; fi
  step "verbena perf on $transport" 900 "${verbena[@]}" perf "$address" --device "$device" --transport "$lanes" \
    --op "$ops" --size 8,64k --json ${iterations:+--iterations "$iterations"} || continue
  for op in ${ops//,/ }; do
    figure "verbena/$transport" "$op" "$(measured "$op" 8 p50_ns 1e-3)" "$(measured "$op" 65536 bytes_per_s 8e-9)"
  done
done
kill "$serving" 2>/dev/null || true
wait "$serving" || true
{ printf '\n== verbena serve\n' && cat "$work/server"; } >>"$work/details"

if ! command -v ib_send_lat >/dev/null; then
  note "perftest: left out, as it is not installed"
  finish
fi
for op in send write read; do
  perftest "ib_${op}_lat" 8
  latency=$(awk '$1 == 8 && NF > 5 {print $5}' "$work/last")
  perftest "ib_${op}_bw" 65536
  figure perftest "$op" "$latency" "$(awk '$1 == 65536 && NF > 4 {print $4}' "$work/last")"
done
finish
