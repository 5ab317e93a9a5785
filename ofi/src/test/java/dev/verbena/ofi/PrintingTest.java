package dev.verbena.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrintingTest {
    @Test
    void hintsShowWhatWasAskedFor() {
        assertThat(new Hints()).hasToString("Hints[capabilities=[], orderedSends=false]");
        assertThat(new Hints()
                        .provider("tcp")
                        .endpointType(EndpointType.MSG)
                        .capabilities(Capability.RMA)
                        .source("127.0.0.1", null))
                .hasToString(
                        "Hints[provider=tcp, endpointType=MSG, capabilities=[RMA], orderedSends=false, sourceNode=127.0.0.1]");
    }
}
