package dev.verbena.spark.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.verbena.Fabric;
import dev.verbena.Setting;
import java.security.GeneralSecurityException;
import java.time.Duration;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest {
    private final SparkConf conf = new SparkConf(false).set("spark.verbena.transport", "tcp");

    @Test
    void settingsWorkAsPeopleTypeThem() {
        conf.set("spark.verbena.Traffic.Class", " 106\r")
                .set("spark.verbena.enabled", " TRUE ")
                .set("spark.verbena.port", "7000\r")
                .set("spark.verbena.pinned.limit", "1 GiB")
                .set("spark.verbena.answer.timeout", "2 min")
                .set("spark.verbena.device", " ");

        Options options = new Options(conf, "4.3.1");

        assertThat(options.port).isEqualTo(7000);
        assertThat(options.pinnedLimit).isEqualTo(1 << 30);
        assertThat(options.answerTimeout).isEqualTo(Duration.ofMinutes(2));
        assertThat(options.fabric().settings())
                .extracting(Setting::name, Setting::value)
                .contains(tuple("traffic.class", "106"));
    }

    @ParameterizedTest
    @CsvSource({"1,,192", "4,,384", "64,,1024", "4,32m,32", "4,2 GiB,2048", "4,33554432,32", "1, NONE ,192"})
    void memoryFollowsTheCoresUnlessItIsSet(String cores, String limit, long mebibytes) {
        conf.set("spark.executor.cores", cores).set("spark.verbena.memory.limit", limit == null ? "" : limit);
        try (Fabric fabric = new Options(conf, "4.2.1").fabric().open()) {
            assertThat(fabric.memory().limit() >> 20).isEqualTo(mebibytes);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "yarn, spark.executor.memory, 1g, 96, 96",
        "k8s://https://example.test, spark.executor.memory, 20g, 192, 512",
        "yarn, spark.executor.memoryOverhead, 32g, 192, 4096",
        "yarn, spark.verbena.pinned.limit, 1g, 96, 1024"
    })
    void inAContainerTheDefaultsFitItsOverhead(String master, String name, String value, long memory, long pinned) {
        Options options = new Options(conf.set("spark.master", master).set(name, value), "4.3.0");

        try (Fabric fabric = options.fabric().open()) {
            assertThat(fabric.memory().limit() >> 20).isEqualTo(memory);
        }
        assertThat(options.pinnedLimit >> 20).isEqualTo(pinned);
    }

    @ParameterizedTest
    @CsvSource({
        "spark.network.crypto.enabled, true, does not encrypt",
        "spark.authenticate.enableSaslEncryption, TRUE, does not encrypt",
        "spark.ssl.rpc.enabled, true, does not encrypt",
        "spark.shuffle.service.enabled, true, external shuffle service",
        "spark.shuffle.useOldFetchProtocol, true, useOldFetchProtocol",
        "spark.verbena.enabled, Off, enabled is false",
        "spark.verbena.enabled, maybe, true or false",
        "spark.verbena.secret, 0123456789abcdef, set spark.authenticate",
        "spark.verbena.port, 65536, spark.verbena.port must be",
        "spark.verbena.max.files, many, spark.verbena.max.files must be",
        "spark.verbena.answer.timeout, soon, such as 30s",
        "spark.verbena.mtu, 9000, spark.verbena.mtu is refused",
        "spark.verbena.transprot, shm, spark.verbena.transprot is refused"
    })
    void itSaysWhyItStandsAside(String name, String value, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Options(conf.set(name, value), "4.3.0"))
                .withMessageContaining(reason)
                .withMessageNotContaining("0123456789abcdef");
    }

    @ParameterizedTest
    @ValueSource(strings = {"4.1.2", "4.30.0", "5.0.0"})
    void anUnknownSparkIsLeftAlone(String version) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Options(conf, version))
                .withMessageEndingWith("this is " + version);
    }

    @Test
    void tooLittleMemoryIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new FakeExecutor(null, null, "memory.limit=1M").close())
                .withMessageContaining("at least 16M");
    }

    @Test
    void eachApplicationHasASecretOfItsOwn() throws GeneralSecurityException {
        // printf 'dev.verbena.spark app-1' | openssl dgst -sha256 -hmac x
        assertThat(ExecutorSide.derive("x", "app-1"))
                .isEqualTo("d03ff1dfe868e3704b198a64b1c0d4e48bd37828eeaa58465a35940abc096ac8")
                .isNotIn(ExecutorSide.derive("x", "app-2"), ExecutorSide.derive("y", "app-1"));
    }
}
