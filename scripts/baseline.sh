# shellcheck shell=bash
# Sourced by run-tests. Sets api_check to the Maven arguments that compare the exported API with that of the
# commit in pom.xml's api.baseline, or in VERBENA_API_BASELINE. With neither, there are none.

build_baseline() { # COMMIT FOLDER
  local sources module
  sources=$(mktemp -d)
  git archive "$1" | tar -x -C "$sources"
  (cd "$sources" && mvn -B -q -Dunchecked -Dmaven.test.skip -DskipTests -pl mlx5,ofi,netty -am package) >&2
  for module in ffi core verbs mlx5 ofi netty; do
    install -D "$sources/$module/target/verbena-$module"-*.jar "$2.new/verbena-$module.jar"
  done
  mv "$2.new" "$2"
  rm -rf "$sources"
}

api_check=()
baseline=${VERBENA_API_BASELINE:-$(sed -n 's:.*<api.baseline>\(.*\)</api.baseline>.*:\1:p' pom.xml)}
if [[ -n $baseline ]]; then
  commit=$(git rev-parse -q --verify "$baseline^{commit}") || {
    echo "The API baseline $baseline is not in this clone; fetch it with git fetch --unshallow." >&2
    exit 1
  }
  baseline_jars=${XDG_CACHE_HOME:-$HOME/.cache}/verbena/baseline-$commit
  [[ -d $baseline_jars ]] || build_baseline "$commit" "$baseline_jars"
  # shellcheck disable=SC2034
  api_check=(-Dapi.baseline.folder="$baseline_jars")
fi
