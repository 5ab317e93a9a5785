package dev.verbena.examples.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import org.junit.jupiter.api.Test;

public class GrpcOnRxe {
    @Test
    @Exhaustive
    void theExampleRunsOverVerbs() {
        String host = Guest.IPV4.getHostAddress();
        try (Child server = new Jvm().start(EchoServer.class, host, 0)) {
            assertThat(new Jvm()
                            .run(EchoClient.class, host, GrpcTest.portOf(server), "verbs")
                            .successfully())
                    .isEqualTo(GrpcTest.outputOver("verbs"));
        }
    }
}
