# shellcheck shell=bash
# Sourced from the project's root by the commands in spark/.
source scripts/jdk.sh

# Builds spark/target/verbena-spark.jar and the test classes, if they are older than their sources.
build_spark() {
  local built=spark/target/built
  if [[ ! -f $built || -n $(find pom.xml {ffi,core,cuda,verbs,mlx5,ofi}/{pom.xml,src/main} spark/{pom.xml,src,example} \
    -newer $built -print -quit) ]]; then
    require_maven
    echo "verbena: building spark/target/verbena-spark.jar" >&2
    mkdir -p spark/target
    touch $built.next
    mvn -B -q -Dunchecked -DskipTests -pl spark -am package </dev/null >&2
    mv $built.next $built
  fi
}
