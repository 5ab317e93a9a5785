package dev.verbena.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.ffi.libc.Memlock;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/// Tests nothing. It uses what most tests use of JUnit, AssertJ and the JDK, so that [ClassCache] holds it.
@ParameterizedClass
@MethodSource("names")
record Rehearsal(String name) {
    static List<String> names() {
        return List.of("name");
    }

    @BeforeEach
    @AfterEach
    void assertions() {
        assertThat(names()).hasSize(1).extracting(String::length).containsExactly(4);
        assertThat("%s".formatted(name)).containsPattern("n.+");
        assertThatThrownBy(() -> Integer.parseInt(name)).hasMessageContaining(name);
    }

    @ParameterizedTest
    @CsvSource("true")
    void nativeCalls(boolean expected) {
        assertThat(Memlock.limit() == Memlock.limit()).isEqualTo(expected);
    }

    @Test
    void theJdk(@TempDir Path folder) throws IOException {
        ServerSocketChannel.open().close();
        var _ = ManagementFactory.getPlatformMBeanServer();
        System.getLogger(name).log(System.Logger.Level.TRACE, new SecureRandom().nextLong());
        Child.run(List.of("ls", folder.toString())).successfully();
    }
}
