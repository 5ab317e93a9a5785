package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.examples.pingpong.FiPingPong;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/// The example against libfabric's own program, which listens on every interface and so gets a namespace.
class FiPingPongTest {
    static Stream<Arguments> games() {
        return Stream.of(true, false)
                .flatMap(javaServes -> Stream.of(
                        Arguments.of("-p tcp -e rdm -m tagged", javaServes, false),
                        Arguments.of("-p shm -e rdm -m tagged", javaServes, false),
                        Arguments.of("-p tcp -e msg", javaServes, false),
                        Arguments.of("-p tcp -e msg", javaServes, true)));
    }

    @ParameterizedTest(name = "{0}, Java serves: {1}, on libfabric 2: {2}")
    @MethodSource("games")
    void playsWithTheRealProgram(String options, boolean javaServes, boolean libfabric2) throws InterruptedException {
        assumeTrue(!libfabric2 || Lab.hasLibfabric2());
        Jvm jvm = libfabric2 ? new Jvm().property("verbena.library.fabric", Lab.libfabric2()) : new Jvm();
        List<String> java = jvm.command(FiPingPong.class);
        List<String> c = List.of("env", "FI_OFI_RXM_ENABLE_DYN_RBUF=0", "fi_pingpong");
        try (Network network = new Network();
                Child server = Child.start(network.inside(with(javaServes ? java : c, options + " -c")))) {
            while (server.isAlive()
                    && Child.run(network.inside(List.of("ss", "-Hltn", "sport", ":47592")))
                            .successfully()
                            .isEmpty()) {
                Thread.sleep(20);
            }
            String client = Child.run(network.inside(with(javaServes ? c : java, options + " -c 127.0.0.1")))
                    .successfully();
            String served = server.finish().successfully();
            assertThat((javaServes ? served : client).lines())
                    .hasSize(6)
                    .last()
                    .isEqualTo("10 round trips of 1048576 bytes, all checked");
            assertThat(javaServes ? client : served).containsPattern("1m +10 +=10");
        }
    }

    private static List<String> with(List<String> command, String options) {
        return Stream.concat(command.stream(), Stream.of(options.split(" ", -1)))
                .toList();
    }
}
