# shellcheck shell=bash
# Sourced by run-tests. Builds the jars of the release that pom.xml's api.baseline names, once, and exports their
# folder as VERBENA_LAB_RELEASE. Sets api_check to the Maven arguments that compare the exported API with that
# release's, or with that of the commit in VERBENA_LAB_BASELINE.

build_baseline() { # COMMIT FOLDER
  local sources module
  sources=$(mktemp -d)
  echo "Building the jars of $1 into $2" >&2
  git archive "$1" | tar -x -C "$sources"
  (cd "$sources" && mvn -B -q -Dunchecked -Dmaven.test.skip -DskipTests -pl examples -am package) >&2 || exit 1
  # The last jar marks the folder as complete.
  for module in ffi core verbs mlx5 ofi netty examples; do
    install -D "$sources/$module/target/verbena-$module"-*.jar "$2/new.$$" || exit 1
    mv "$2/new.$$" "$2/verbena-$module.jar"
  done
  rm -rf "$sources"
}

# Sets baseline_jars to the folder of a commit's jars. Without the commit it fails, and in CI it ends the run.
find_baseline() { # REVISION
  local commit
  if ! commit=$(git rev-parse -q --verify "$1^{commit}"); then
    echo "The baseline '$1' is not in this clone; fetch it with git fetch --unshallow." >&2
    [[ -z ${CI:-}${VERBENA_LAB_BASELINE:-} ]] || exit 1
    echo "Leaving out everything that needs it." >&2
    return 1
  fi
  baseline_jars=${XDG_CACHE_HOME:-$HOME/.cache}/verbena/baseline-$commit
  [[ -f $baseline_jars/verbena-examples.jar ]] || build_baseline "$commit" "$baseline_jars"
}

api_check=()
if find_baseline "$(sed -n 's:.*<api.baseline>\(.*\)</api.baseline>.*:\1:p' pom.xml)"; then
  export VERBENA_LAB_RELEASE=$baseline_jars
  [[ -z ${VERBENA_LAB_BASELINE:-} ]] || find_baseline "$VERBENA_LAB_BASELINE"
  # shellcheck disable=SC2034
  api_check=(-Dapi.baseline.folder="$baseline_jars")
fi
