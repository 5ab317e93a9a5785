package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.examples.verbs.IbvPingPong;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// A DEVX queue pair as the peer of rdma-core's programs, on the ConnectX model. They listen everywhere.
class DevxPingPongTest {
    private static final int PORT = 18_515;

    @ParameterizedTest
    @CsvSource({"rc, roce, true", "rc, ib, false", "uc, ib, true", "uc, roce, false", "ud, roce, true", "ud, ib, false"
    })
    void pingpong(String type, String link, boolean javaServes) {
        String shared = "-n 300 -s 1000" + (link.equals("roce") ? " -g 3" : "");
        String c = "ibv_" + type + "_pingpong -d mlx5_2 " + shared + (javaServes ? " 127.0.0.1" : "");
        String java = "-X -t " + type + " " + shared + (javaServes ? "" : " 127.0.0.1");
        try (Model model = new Model(link);
                Network network = new Network()) {
            List<String> cSide = network.inside(model.inside(List.of(c.split(" ", -1))));
            List<String> javaSide =
                    network.inside(model.inside(new Jvm().command(IbvPingPong.class, (Object[]) java.split(" ", -1))));
            try (Child server = Child.start(javaServes ? javaSide : cSide)) {
                network.awaitListener(PORT, server);

                String both = Child.run(javaServes ? cSide : javaSide).successfully()
                        + server.finish().successfully();

                assertThat(both).contains("600000 bytes in", "300 iters in", "300 round trips");
            }
        }
    }
}
