package dev.verbena.ofi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Lane;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// The functions at their default versions, which are all that musl's loader gives.
class MuslTest {
    static final class Copy {
        public static void main(String[] arguments) {
            for (String transport : List.of("ofi:tcp", "ofi:tcp;ofi_rxm")) {
                try (Node client = new Node(transport);
                        Node server = new Node(transport)) {
                    Node.End end = client.connect(server);
                    Node.exchange(end, client, server);
                    Node.open(end, server.fabric.allocate(8).share(Access.READ), client, server);
                    System.out.println(end.endpoint.lane(Lane.Role.MEMORY).transport());
                }
            }
        }
    }

    private static Jvm withoutDlvsym() {
        return new Jvm().quickStart().property("verbena.lab.withoutDlvsym", true);
    }

    @Test
    void bothKindsOfEndpointWork() {
        assertThat(withoutDlvsym().run(Copy.class).successfully()).isEqualTo("ofi:tcp\nofi:tcp;ofi_rxm");
    }

    @Test
    @Tag("system-libfabric")
    void aReleaseWhoseDefaultsAreUnknownIsRefused(@TempDir Path folder) {
        var future = new ProcessBuilder(withoutDlvsym()
                .property("verbena.library.fabric", Lab.strictLibfabric(folder))
                .command(Copy.class));
        future.environment().put("STRICT_FABRIC_VERSION", "0x30000");
        try (Child child = new Child(future)) {
            assertThat(child.finish().err()).contains("is libfabric 3.0, whose older interface only glibc can select");
        }
    }
}
