package dev.verbena.core.handshake;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ConnectionRequest;
import dev.verbena.Fabric;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.core.Loopback;
import dev.verbena.core.Loopback.End;
import dev.verbena.core.Loopback.Server;
import dev.verbena.core.Relay;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretTest {
    private static final String RIGHT = "correct horse battery staple";

    @RegisterExtension
    final Loopback lab = new Loopback();

    @TempDir
    Path folder;

    private Fabric.Builder with(byte[] content) throws IOException {
        return Loopback.builder().secretFile(Files.write(Files.createTempFile(folder, "secret", ""), content));
    }

    private Worker worker(String secret) throws IOException {
        return lab.worker(secret == null ? Loopback.builder() : with(secret.getBytes(UTF_8)));
    }

    /// Connects through a relay, and returns all that passed in either direction.
    private String overhear(Worker worker, Server server, End client) throws IOException {
        ByteArrayOutputStream heard = new ByteArrayOutputStream();
        try (Relay relay = new Relay(server.address, bytes -> {
            heard.writeBytes(bytes);
            return bytes;
        })) {
            client.endpoint = worker.connect(relay.address, client);
            lab.until(() -> {
                relay.step();
                return client.connected || client.closed;
            });
        }
        return heard.toString(US_ASCII);
    }

    @ParameterizedTest
    @ValueSource(strings = {RIGHT, RIGHT + "\n", "\uFEFF" + RIGHT + "\r\n", " " + RIGHT + " \n\n"})
    void theSameSecretConnectsHoweverItWasSavedAndIsNeverSent(String saved) throws IOException {
        End client = new End();
        assertThat(overhear(worker(saved), new Server(worker(RIGHT)), client))
                .contains("pipe:[")
                .doesNotContain("horse");
        assertThat(client.connected).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "another secret altogether, " + RIGHT + ", the secret is wrong",
        ", " + RIGHT + ", the server wants a secret",
        RIGHT + ", , the server did not prove"
    })
    void anyOtherPairIsRefusedBeforeAnAddressIsSent(String ours, String theirs, String reason) throws IOException {
        Server server = new Server(worker(theirs));
        End client = new End();

        assertThat(overhear(worker(ours), server, client))
                .as("the bell in shm's address")
                .doesNotContain("pipe:[");
        assertThat(client.cause).hasMessageContainingAll(reason, "VERBENA_SECRET");
        assertThat(client.cause.kind()).isEqualTo(Kind.REJECTED);
        assertThat(server.accepted).hasSize(theirs == null ? 1 : 0);
    }

    @Test
    void anAccentIsTheSameWhetherOrNotItIsComposed() throws IOException {
        End client = new End();
        overhear(worker(RIGHT + "\u00e4"), new Server(worker(RIGHT + "a\u0308")), client);
        assertThat(client.connected).isTrue();
    }

    static final class Opener {
        public static void main(String[] arguments) {
            Loopback.builder().open().close();
        }
    }

    /// There the JDK reads every byte outside ASCII as the same character.
    @Test
    void aVariableThatTheLocaleCannotReadIsRefused() {
        List<String> command = new ArrayList<>(
                List.of("sh", "-c", "LC_ALL=C VERBENA_SECRET=$(printf '\\303\\244%016d' 0) exec \"$@\"", "sh"));
        command.addAll(new Jvm().command(Opener.class));
        assertThat(Child.run(command).err()).contains("VERBENA_SECRET", "use only ASCII");
    }

    @Test
    void aRecordedProofIsWorthNothing() throws IOException {
        Server server = new Server(worker(RIGHT));
        List<byte[]> pieces = new ArrayList<>();
        End client = new End();
        try (Relay relay = new Relay(server.address, bytes -> pieces.add(bytes) ? bytes : null);
                Socket replay = new Socket(server.address.getAddress(), server.address.getPort())) {
            client.endpoint = worker(RIGHT).connect(relay.address, client);
            lab.until(() -> {
                relay.step();
                return client.connected;
            });
            // The hello, the server's challenge, and the proof.
            replay.getOutputStream().write(pieces.get(0));
            replay.getOutputStream().write(pieces.get(2));
            lab.until(() -> !server.turnedAway.isEmpty());
        }
        assertThat(server.turnedAway.getFirst()).hasMessageContaining("the secret is wrong");
    }

    @Test
    void aWorkerWithASecretTakesNoRequestFromAListenerWithout() throws IOException {
        List<ConnectionRequest> requests = new ArrayList<>();
        Worker open = worker(null);
        open.connect(open.listen(Loopback.ANY_PORT, requests::add).address(), new End());
        lab.until(() -> !requests.isEmpty());
        assertThatThrownBy(() -> worker(RIGHT).accept(requests.getFirst(), new End()))
                .hasMessageContaining("another secret");
    }

    @Test
    void aFileThatIsNoSecretIsExplainedWithoutBeingShown() {
        assertThatThrownBy(() -> worker("hunter2"))
                .hasMessageContaining("at least 16")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> worker(RIGHT + "\n" + RIGHT)).hasMessageContaining("one line");
        assertThatThrownBy(() -> with(RIGHT.getBytes(UTF_16)).open()).hasMessageContaining("not UTF-8");
        assertThatThrownBy(() -> with(new byte[5000]).open()).hasMessageContaining("over 4096 bytes");
        assertThatThrownBy(() ->
                        Fabric.builder().secretFile(folder.resolve("absent")).open())
                .hasMessageContaining("no such file");
    }
}
