package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.lab.ModelControl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// The base of the tests on the model's eight devices. Each must leave them with nothing.
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"verbs", "mlx5"})
abstract class OnCluster {
    private static final Path LOG = Path.of(System.getenv("MLX5SIM_LOG"));

    @Parameter
    String transport;

    private final List<Ends> opened = new ArrayList<>();

    @BeforeEach
    void forgetTraffic() throws IOException {
        Files.write(LOG, new byte[0]);
    }

    @AfterEach
    void nothingLeaks() {
        ModelControl.pause(false);
        opened.forEach(Ends::close);
        ModelControl.setPort(true);
        ModelControl.setQuirks("");
        assertThat(ModelControl.objects()).isZero();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("verbena-events"));
    }

    /// Returns a fabric's options, with `tcp` to fall back to.
    Fabric.Builder with(String devices) {
        return Ends.on(transport + ",tcp", devices);
    }

    Ends open(Fabric.Builder client, Fabric.Builder server) {
        opened.add(new Ends(client, server));
        return opened.getLast();
    }

    Ends open(String clientDevices, String serverDevices) {
        return open(with(clientDevices), with(serverDevices));
    }

    /// Returns the lines of the model's log that are of one kind, in words.
    static List<String[]> logged(String kind) throws IOException {
        return Files.readAllLines(LOG).stream()
                .map(line -> line.split(" ", -1))
                .filter(words -> words[0].equals(kind))
                .toList();
    }

    /// Returns the work entries that have been executed.
    static List<byte[]> entries() throws IOException {
        return logged("wqe").stream()
                .map(words -> HexFormat.of().parseHex(words[3]))
                .toList();
    }
}
