package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.cli.serve.ServeCommand;
import dev.verbena.lab.Child;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// `copy` beside `cp`: archives, resuming, sources that change, and folders' modes. The server is an ordinary user.
@Tag("slow")
class ArchiveTest {
    private static final long MIB = 1 << 20;

    @TempDir
    static Path work;

    private static Cli.Server server;

    @BeforeAll
    static void serve() {
        sh("mkdir served outside");
        // Without these capabilities even root is held to a file's mode.
        List<String> command = new ArrayList<>(
                sh("id -u").equals("0")
                        ? List.of("setpriv", "--bounding-set=-dac_override,-dac_read_search")
                        : List.of());
        command.addAll(Cli.command(
                List.of(), "serve", "--port", 0, "--dir", work.resolve("served"), "--transport", "shm,tcp"));
        Child child = Child.start(command);
        server = new Cli.Server(child, child.readLine().substring(ServeCommand.READY.length()));
    }

    @AfterAll
    static void stop() {
        server.close();
        sh("chmod -R u+rwx .");
    }

    @AfterEach
    void nothingEscapedOrIsLeft() {
        assertThat(sh("ls -A outside; find served -name '.verbena-*'")).isEmpty();
    }

    private static String sh(String script) {
        return Child.run(List.of("env", "-C", work.toString(), "bash", "-ec", script))
                .successfully();
    }

    private static Child start(String... arguments) {
        List<String> command = new ArrayList<>(List.of("env", "-C", work.toString()));
        command.addAll(Cli.command(List.of(), "copy", "--json"));
        command.addAll(List.of(arguments));
        command.add(server.address());
        return Child.start(command);
    }

    private static long bytesSentBy(String... arguments) {
        return Long.parseLong(
                (String) Cli.json(start(arguments).finish().successfully()).get("bytes_sent"));
    }

    /// Times before 1970 are kept only to the second.
    private static String listing(String folder, String format) {
        return sh("cd " + folder + " && find . -printf '%p %y %m " + format + "\\n' | sort")
                .replaceAll("( -\\d+)\\.\\d+", "$1");
    }

    /// Starts a copy, and stops the client once the server has some MiB of it.
    private static Child startAndPause(String name) throws InterruptedException {
        Child copy = start(name);
        while (Stream.of(work.resolve("served").toFile().listFiles())
                .noneMatch(file -> file.getName().endsWith(".part") && file.length() >= 4 * MIB)) {
            Thread.sleep(1);
        }
        copy.signal("STOP");
        return copy;
    }

    @Test
    void anArchiveKeepsWhatCpKeepsAndSendsOnlyWhatDiffers() {
        sh("""
                mkdir -p a/{sticky,locked/in} && cd a && echo one >locked/in/f && : >empty && seq 500000 >big
                truncate -s 64M sparse && echo x | dd of=sparse bs=1 seek=30000000 conv=notrunc status=none
                ln -s ../outside door && ln -s 'no//where/' broken && touch -h -d '2001-02-03 04:05:06.789' broken
                touch -d '1960-01-01 00:00:00.5' big && chmod 1777 sticky && chmod 400 big && chmod 666 empty
                touch -d 2020-01-01 locked/in locked . && chmod 500 locked/in locked""");
        assertThat(bytesSentBy("--archive", "a")).isBetween(3 * MIB, 4 * MIB);
        assertThat(listing("served/a", "%T@ %l")).isEqualTo(listing("a", "%T@ %l"));
        assertThat(sh("diff -r --no-dereference a served/a; du -k served/a/sparse"))
                .matches("\\d\\d?\t.*");

        sh("touch -d 2010-01-01 a/big && chmod 640 a/big");
        assertThat(bytesSentBy("-a", "a")).isZero();
        assertThat(listing("served/a", "%T@ %l")).isEqualTo(listing("a", "%T@ %l"));

        // Neither the size nor the time gives this away.
        sh("cp -p a/locked/in/f was && echo two >a/locked/in/f && touch -r was a/locked/in/f");
        assertOneSentence(
                start("-a", "a").finish(), 1, "a/locked/in/f already exists on the server, and differs", "--replace");
        assertThat(bytesSentBy("-a", "--replace", "a")).isEqualTo(4);
        assertThat(sh("diff -r --no-dereference a served/a")).isEmpty();
        assertThat(listing("served/a", "%T@ %l")).isEqualTo(listing("a", "%T@ %l"));
    }

    @Test
    void anArchiveCannotLeadOutOrRaisePrivileges() {
        sh("mkdir -p one/b two/b/door && ln -s $PWD/outside one/b/door && echo x | tee one/b/run >two/b/door/x");
        sh("chmod 6755 one/b/run one/b");
        bytesSentBy("-a", "one/b");
        assertThat(sh("stat -c %a served/b served/b/run")).isEqualTo("755\n755");
        assertOneSentence(start("-a", "--replace", "two/b").finish(), 1, "door is not a real folder");
        assertOneSentence(start("one/b", "two/b").finish(), 1, "would have one name");
    }

    @Test
    void foldersComeOutAsCpMakesThem() {
        sh("""
                mkdir -p c/{read/only,private} {served,by-cp}/c && echo x | tee c/read/only/f c/private/g >d
                chmod 555 c/read/only c/read && chmod 700 c/private && chmod 444 c/private/g
                chmod 2775 {served,by-cp}/c && cp -r c d by-cp""");
        assertThat(bytesSentBy("c", "d")).isEqualTo(6);
        assertThat(bytesSentBy("--replace", "c", "d")).isEqualTo(6);
        assertThat(listing("served/c", "")).isEqualTo(listing("by-cp/c", "")).contains("./read d 2555");
        assertThat(work.resolve("served/d")).hasContent("x");
    }

    @Test
    void filesAndFoldersInheritADefaultAcl() {
        sh("""
                mkdir -p g/inner {served,by-cp}/g && echo x | tee g/top >g/inner/deep
                setfacl -d -m u:4343:rwx {served,by-cp}/g && cp -r g by-cp""");
        bytesSentBy("g");
        String acls = "getfacl -n g/top g/inner g/inner/deep";
        assertThat(sh("cd served && " + acls))
                .isEqualTo(sh("cd by-cp && " + acls))
                .contains("default:user:4343:rwx");
    }

    @Test
    void aFileThatTheServerCannotReadIsNotSaidToDiffer() {
        sh("echo same | tee h >served/h && chmod 200 served/h");
        assertOneSentence(start("--archive", "h").finish(), 1, "may not read it to compare", "--replace");
        assertThat(bytesSentBy("--archive", "--replace", "h")).isEqualTo(5);
    }

    /// The lock is what keeps a second server on the same folder from truncating the part.
    @Test
    void aPartStaysLockedWhenASecondClientSendsTheSameName() throws InterruptedException {
        sh("yes first | head -c 400M >i && mkdir second && truncate -s 3M second/i");
        try (Child first = startAndPause("i")) {
            bytesSentBy("second/i");
            assertThat(sh("grep -c \":$(stat -c %i served/.verbena-*) \" /proc/locks || true"))
                    .isEqualTo("1");
            sh("rm served/i");
            first.signal("CONT");
            first.finish().successfully();
        }
        sh("cmp i served/i && rm i served/i");
    }

    @Test
    void anInterruptedCopyResumesAfterTheLastBlockThatIsRight() throws InterruptedException {
        sh("yes resume | head -c 400M >e");
        startAndPause("e").kill();
        while (!server.child().errors().contains("failed: copied 0 files")) {
            Thread.sleep(5);
        }
        sh("printf X | dd of=$(echo served/.verbena-*) bs=1 seek=3500000 conv=notrunc status=none");
        assertThat(bytesSentBy("e")).isEqualTo(397 * MIB);
        sh("cmp e served/e && rm e served/e");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"printf X | dd of=f conv=notrunc status=none; touch -d 2020-01-01 f", "echo >new; mv new f"})
    void aFileThatChangesIsAFailure(String change) throws InterruptedException {
        sh("truncate -s 400M f && touch -d 2020-01-01 f");
        try (Child copy = startAndPause("f")) {
            sh(change);
            copy.signal("CONT");
            assertOneSentence(copy.finish(), 1, "f changed while it was being copied");
        }
        assertThat(work.resolve("served/f")).doesNotExist();
    }
}
