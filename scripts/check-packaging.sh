#!/usr/bin/env bash
# Does what a new user would with the last commit: clones it, installs it in the local Maven repository, and runs the
# README's program from a project of its own. Then it runs the command line's jar alone.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=scripts/jdk.sh
source "$root/scripts/jdk.sh"
require_maven
java=$JAVA_HOME/bin/java
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() { # WHAT PATTERN COMMAND...
  local output
  if ! output=$("${@:3}" 2>&1) || [[ ! $output =~ $2 ]]; then
    printf 'FAILED: %s\n%s\n' "$1" "$output" >&2
    exit 1
  fi
  echo "ok: $1"
}

git clone -q "file://$root" clone
expect "./verbena builds in a clone" '^verbena: building.*Available transports' clone/verbena info
(cd clone && mvn -B -q -Dunchecked -DskipTests install)
version=$(sed -n 's:^  <version>\(.*\)</version>:\1:p' clone/bom/pom.xml)

mkdir -p app/src/{main,test}/java/app
first_sample() { awk '/^```/ && inside {exit} inside {print} /^```java/ {inside = 1}' "$1"; }
first_sample clone/README.md >Hello.java
{
  echo 'package app;'
  sed 's/^void main()/public class Hello { public static void main(String[] arguments)/' Hello.java
  echo '}'
} >app/src/main/java/app/Hello.java
{
  echo 'package app; import dev.verbena.*; import dev.verbena.junit.*; import java.net.*; import org.junit.jupiter.api.*;'
  echo 'import static org.junit.jupiter.api.Assertions.*;'
  first_sample clone/docs/lab.md
} >app/src/test/java/app/StoreTest.java
echo 'module app { requires dev.verbena.core; requires dev.verbena.netty; requires dev.verbena.mlx5; requires dev.verbena.ofi; }' \
  >app/src/main/java/module-info.java
dependency() { echo "<dependency><groupId>dev.verbena</groupId><artifactId>verbena-$1</artifactId>${2:-}</dependency>"; }
plugin() { echo "<plugin><artifactId>maven-$1-plugin</artifactId><version>$2</version>${3:-}</plugin>"; }
pom() { # DEPENDENCIES [PLUGIN]
  cat <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>app</groupId><artifactId>app</artifactId><version>1</version>
  <properties><maven.compiler.release>25</maven.compiler.release></properties>
  <dependencyManagement><dependencies>
    $(dependency bom "<version>$version</version><type>pom</type><scope>import</scope>")
  </dependencies></dependencyManagement>
  <dependencies>$1</dependencies>
  <build><plugins>
    $(plugin resources 3.5.0 && plugin compiler 3.16.0 && plugin surefire 3.6.1 && plugin dependency 3.11.0) ${2:-}
  </plugins></build>
</project>
POM
}
pom "$(for name in core cuda mlx5 ofi netty spark; do dependency $name; done && dependency junit '<scope>test</scope>')" >app/pom.xml
expect "a test of its own runs on the model" 'Tests run: 1, Failures: 0, Errors: 0, Skipped: 0' \
  env -C app mvn -B test dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=path
path=app/target/classes:$(<app/path)

for jar in $(tr : '\n' <app/path | grep /verbena-); do
  expect "${jar##*/} has sources and Javadoc" . ls "${jar%.jar}"-{sources,javadoc}.jar
done
hello='^Hello from remote memory$'
strict=("$java" --illegal-native-access=deny)
expect "the class path" "$hello" "${strict[@]}" --enable-native-access=ALL-UNNAMED -cp "$path" app.Hello
expect "the module path" "$hello" "${strict[@]}" --enable-native-access=dev.verbena.ffi -p "$path" -m app/app.Hello
"$JAVA_HOME/bin/jlink" -p "$path" --add-modules dev.verbena.mlx5,dev.verbena.ofi --output runtime
expect "a jlink runtime" "$hello" env VERBENA_SECRET=sixteen-characters VERBENA_TRANSPORT=ofi:tcp \
  runtime/bin/java --illegal-native-access=deny --enable-native-access=dev.verbena.ffi -cp app/target/classes app.Hello
expect "verbena lab" "$hello" env VERBENA_TRANSPORT=verbs \
  clone/verbena lab "$java" --enable-native-access=ALL-UNNAMED -cp "$path" app.Hello
expect "the README's own command" "$hello" "$java" --enable-native-access=ALL-UNNAMED -cp clone/cli/target/verbena.jar Hello.java
# shellcheck disable=SC2016
expect "verbena lab --guest, with our settings" '^verbs.Hello from remote memory$' \
  env VERBENA_TRANSPORT=verbs VERBENA_CONNECT_TIMEOUT=100s clone/verbena lab --guest \
  sh -c 'echo "$VERBENA_TRANSPORT" && exec "$@"' - java -XX:TieredStopAtLevel=1 -cp clone/cli/target/verbena.jar:app/target/classes \
  --enable-native-access=ALL-UNNAMED app.Hello

# Shading moves the classes, and by default does not merge the files that name the transports.
mkdir -p shaded/src/main/java
cp -r app/src/main/java/app shaded/src/main/java
pom "$(dependency ofi && dependency verbs && dependency nio '<classifier>agent</classifier><scope>provided</scope>')" \
  "$(plugin shade 3.6.2 '<configuration><relocations><relocation><pattern>dev.verbena</pattern>
    <shadedPattern>app.shaded</shadedPattern></relocation></relocations></configuration>')" >shaded/pom.xml
env -C shaded mvn -B -q package shade:shade dependency:copy-dependencies -DincludeClassifiers=agent -Dmdep.stripVersion
expect "a relocated jar keeps verbs" "$hello" env VERBENA_TRANSPORT=verbs \
  clone/verbena lab "$java" --enable-native-access=ALL-UNNAMED -cp shaded/target/app-1.jar app.Hello

descendants() { # PID
  local child
  for child in $(pgrep -P "$1"); do echo "$child" && descendants "$child"; done
}

# Runs a command, and asks `verbena stat` about its JVMs until one has connected on shm.
watched() { # COMMAND...
  local job pid
  "$@" &
  job=$!
  while kill -0 "$job" 2>/dev/null; do
    for pid in $job $(descendants "$job"); do
      if [[ $(ls -l "/proc/$pid/fd" 2>&1) == *verbena-stat* ]] && clone/verbena stat "$pid" --json 2>&1 | grep transport/shm; then
        break 2
      fi
    done
    sleep 0.2
  done
  wait "$job"
}
cat >Echo.java <<'JAVA'
void main() throws IOException {
    var listener = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    SocketChannel near = SocketChannel.open(listener.getLocalAddress()), far = listener.accept();
    ByteBuffer bytes = ByteBuffer.allocate(1);
    for (long end = System.nanoTime() + 8_000_000_000L; System.nanoTime() < end; LockSupport.parkNanos(1_000_000)) {
        near.write(bytes.clear());
        far.read(bytes.clear());
    }
}
JAVA
expect "the agent moves a connection, which verbena stat shows" '"transport/shm/connections":[1-9]' \
  watched "$java" -javaagent:shaded/target/dependency/verbena-nio-agent.jar Echo.java
expect "Spark's example fetches through the plug-in, which verbena stat shows" \
  '"transport/shm/connections":[1-9].*Verbena fetched [1-9].* on shm' watched clone/spark/example/run

install -D -m 644 clone/cli/target/verbena.jar alone/verbena.jar
chmod 755 . alone
user=()
((EUID != 0)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
alone=("${user[@]}" env -i -C / "$java" -jar "$work/alone/verbena.jar")
expect "the jar alone, as an ordinary user" '"transport":"shm"' "${alone[@]}" perf --transport shm --size 8 --iterations 10 --json

# In a namespace of its own, where the folder of libraries has none for RDMA.
without_rdma() {
  local system
  system=$(dirname "$(ldd /bin/sh | awk '/libc\.so/ {print $3}' | xargs readlink -f)")
  mkdir -p libraries real
  # shellcheck disable=SC2016
  unshare -rm bash -ec 'mount --bind "$0" real && find "$PWD"/real/ -mindepth 1 -maxdepth 1 |
    grep -Ev "/lib(ibverbs|rdmacm|mlx5|fabric)[^/]*$" | xargs ln -sft libraries && mount --bind libraries "$0" && exec "$@"' \
    "$system" "$@"
}
expect "info says what to install" 'install.*libibverbs1.*install.*libfabric1' without_rdma "$java" -jar alone/verbena.jar info
expect "the program needs no RDMA library" "$hello" without_rdma "$java" --enable-native-access=ALL-UNNAMED -cp "$path" app.Hello
