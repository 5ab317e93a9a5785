# shellcheck shell=bash
# Sourced by the project's commands. Exports JAVA_HOME as a JDK 25 or newer, or exits saying how to get one.

is_new_enough() { # JDK_FOLDER
  local version
  [[ -x $1/bin/javac && -r $1/release ]] || return 1
  version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
  ((${version:-0} >= 25))
}

find_jdk() {
  local candidate default=
  if command -v java >/dev/null; then
    default=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
  fi
  for candidate in "${JAVA_HOME:-}" "$default" "${VERBENA_JDK_FOLDER:-/usr/lib/jvm}"/* \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    if is_new_enough "$candidate"; then
      export JAVA_HOME=$candidate
      return
    fi
  done
  echo "verbena: no JDK 25 or newer was found; install one (openjdk-25-jdk-headless on Debian 13 and Ubuntu," \
    "or Temurin from adoptium.net), or set JAVA_HOME to one" >&2
  exit 1
}

require_maven() {
  command -v mvn >/dev/null && return
  echo "verbena: Maven is needed to build; install it (the package is called maven)" >&2
  exit 1
}

find_jdk
