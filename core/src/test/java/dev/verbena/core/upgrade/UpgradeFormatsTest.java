package dev.verbena.core.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpgradeFormatsTest {
    private final Random random = new Random(17);

    @Test
    void requestsAndRepliesSurviveInEitherFamily() throws UnknownHostException {
        for (int i = 0; i < 500; i++) {
            var request = new DoorFormat.Request(address(), address());
            var reply = new DoorFormat.Reply(
                    List.of(DoorFormat.Answer.values()).get(i % 3), address(), bytes(DoorFormat.TOKEN_SIZE));

            assertThat(DoorFormat.request(DoorFormat.encode(request))).isEqualTo(request);
            assertThat(DoorFormat.reply(DoorFormat.encode(request))).isNull();
            assertThat(DoorFormat.request(DoorFormat.encode(reply))).isNull();
            DoorFormat.Reply read = DoorFormat.reply(DoorFormat.encode(reply));
            assertThat(read.answer()).isEqualTo(reply.answer());
            assertThat(read.address()).isEqualTo(reply.address());
            assertThat(read.token()).isEqualTo(reply.token());
        }
    }

    @Test
    void aShortMessageIsNothingAndADamagedOneIsAtMostOneThing() throws UnknownHostException {
        for (int i = 0; i < 2000; i++) {
            byte[] message = DoorFormat.encode(new DoorFormat.Request(address(), address()));
            byte[] cut = Arrays.copyOf(message, random.nextInt(message.length));
            message[random.nextInt(8)] = (byte) random.nextInt();

            assertThat(DoorFormat.request(cut)).isNull();
            assertThat(DoorFormat.reply(cut)).isNull();
            assertThat(DoorFormat.request(message) == null || DoorFormat.reply(message) == null)
                    .isTrue();
        }
    }

    @Test
    void settingsAreTakenAsPeopleTypeThem() {
        Map<String, String> properties =
                Map.of("verbena.nio.subnets", " 10.1.0.0/17 , FD00::/64,\r\n", "verbena.nio.log", "ON ");
        Map<String, String> variables =
                Map.of("VERBENA_NIO_EXCLUDE_PORTS", "80, 9000 - 9002", "VERBENA_NIO_LOG", "off");

        UpgradeSettings settings = UpgradeSettings.read(properties::get, variables::get);

        assertThat(settings.log()).isTrue();
        assertThat(settings.excludedPorts().stream()).containsExactly(80, 9000, 9001, 9002);
        assertThat(Stream.of("10.1.127.255", "10.1.128.0", "fd00::1", "fd00:0:0:1::", "::a01:1")
                        .map(host -> settings.reaches(InetAddress.ofLiteral(host))))
                .containsExactly(true, false, true, false, false);
    }

    @ParameterizedTest
    @CsvSource({
        "subnets, 10.1/16",
        "subnets, 10.0.0.0/33",
        "subnets, example.org",
        "subnets, 10.0.0.0/",
        "exclude.ports, 9-1",
        "exclude.ports, 65536",
        "after, 0",
        "spin, 1ms",
        "log, loud"
    })
    void aBadSettingIsNamed(String name, String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UpgradeSettings.read(Map.of("verbena.nio." + name, text)::get, _ -> null))
                .withMessageContainingAll("-Dverbena.nio." + name, text, "give ");
    }

    private InetSocketAddress address() throws UnknownHostException {
        return new InetSocketAddress(
                InetAddress.getByAddress(bytes(random.nextBoolean() ? 4 : 16)), random.nextInt(65_536));
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
