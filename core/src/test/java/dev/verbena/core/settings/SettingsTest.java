package dev.verbena.core.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Fabric;
import dev.verbena.Setting;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private final List<String> warnings = new ArrayList<>();
    private final Configuration configuration = new Configuration();

    private Configuration.Resolved resolve(Map<String, String> variables, Map<String, String> properties) {
        return configuration.resolve(new Surroundings(variables, properties, warnings::add));
    }

    @Test
    void theProgramBeatsAPropertyWhichBeatsAVariable() {
        Map<String, String> variables =
                Map.of("VERBENA_MTU", "256", "VERBENA_RETRIES", "1", "VERBENA_SERVICE_LEVEL", "1");
        Map<String, String> properties =
                Map.of("verbena.mtu", "512", "verbena.retries", "2", "verbena.service.level", " ");
        configuration.set("mtu", "1024");
        assertThat(resolve(variables, properties).describe())
                .map(String::valueOf)
                .contains(
                        "mtu = 1024 (the program)",
                        "retries = 2 (-Dverbena.retries)",
                        "service.level = 1 (VERBENA_SERVICE_LEVEL)",
                        "gid.index = auto (default)");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            ignoreLeadingAndTrailingWhitespace = false,
            value = {
                "VERBENA_TRANSPORT|verbs,tcp|verbena_transports| Verbs , TCP\t",
                "VERBENA_DEVICE|mlx5_0:1,mlx5_2|Verbena_Device|mlx5_0 : 1, mlx5_2 ",
                "VERBENA_TRAFFIC_CLASS|106|VERBENA_TRAFFICCLASS|0X6a",
                "VERBENA_GID_INDEX|10|VERBENA_GID_INDEX|010",
                "VERBENA_MTU|auto|VERBENA_MTU|Auto",
                "VERBENA_FLUSH_WRITES|off|VERBENA_FLUSH_WRITES|False",
                "VERBENA_STALL_TIMEOUT|90s|VERBENA_STALL_TIMEOUT|1.5 MIN",
                "VERBENA_MEMORY_LIMIT|536870912|VERBENA_MEMORY_LIMIT|0.5 GiB"
            })
    void aSettingAsPeopleTypeItMeansTheSame(String name, String clean, String typedName, String typed) {
        Option<?> option = Surroundings.find(name);
        Object expected = resolve(Map.of(name, clean), Map.of()).get(option);
        assertThat((Object) resolve(Map.of(typedName, typed + "\r\n"), Map.of()).get(option))
                .isEqualTo(expected);
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "mtu, 1500",
        "retries, 8",
        "device, 'a,,b'",
        "device, a:0",
        "partition.key, 0x8000",
        "close.timeout, 5",
        "liveness.timeout, 1s",
        "memory.limit, -1",
        "max.message.size, 2G",
        "relaxed.ordering, maybe"
    })
    void aBadValueIsRefusedWithItsSourceAndTheChoices(String name, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> resolve(Map.of(), Map.of("verbena." + name, value)))
                .withMessage(
                        "-Dverbena.%s cannot be '%s'; give %s",
                        name, value, Surroundings.find(name).choices());
    }

    @Test
    void anyTextIsReadOrRefusedOnOneLine() {
        Random random = new Random(14);
        String letters = "0123456789xX.,: -+\n\u001b\u0130kmgsbi";
        for (int i = 0; i < 20_000; i++) {
            Option<?> option = Option.all().get(random.nextInt(Option.all().size()));
            String text = random.ints(random.nextInt(random.nextBoolean() ? 5 : 40), 0, letters.length())
                    .mapToObj(at -> letters.substring(at, at + 1))
                    .collect(Collectors.joining());
            Throwable refusal = catchThrowable(() -> configuration.set(option, text));
            if (refusal != null) {
                assertThat(refusal)
                        .isExactlyInstanceOf(IllegalArgumentException.class)
                        .hasMessageMatching("\\P{Cc}*; give .*");
            }
        }
    }

    @Test
    void anUnknownNameDrawsAWarning() {
        resolve(
                Map.of("VERBENA_TRAFIC_CLAS", "1", "VERBENA_SHM_DIR", "/x", "PATH", ""),
                Map.of("verbena.hca", "mlx5_0"));
        assertThat(warnings)
                .containsExactly(
                        "'VERBENA_TRAFIC_CLAS' is not a setting of Verbena; did you mean VERBENA_TRAFFIC_CLASS?",
                        "'verbena.hca' is not a setting of Verbena; `verbena info` lists them");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Fabric.builder().set("devise", "x"))
                .withMessageContaining("did you mean device?");
    }

    @Test
    void theStrongerOfASecretAndItsFileWinsAndNoSecretIsShown() {
        Map<String, String> variables = Map.of("VERBENA_SECRET", "correct horse battery", "VERBENA_SECRET_FILE", "/a");
        assertThat(resolve(variables, Map.of()).get(Option.SECRET)).isEmpty();
        configuration.set(Option.SECRET, "another horse entirely");
        assertThat(resolve(variables, Map.of()).get(Option.SECRET_FILE)).isEmpty();
        assertThat(resolve(variables, Map.of()).describe().toString())
                .contains("secret = (hidden)")
                .doesNotContain("horse");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> resolve(Map.of(), Map.of("verbena.secret", "correct horse battery")))
                .withMessageContaining("every user can read")
                .withMessageNotContaining("horse");
    }

    @Test
    void eachRowHasABuilderMethodThatSetsIt() throws ReflectiveOperationException {
        Map<Class<?>, Object> samples = Map.of(
                String.class,
                "x",
                String[].class,
                new String[] {"tcp"},
                Duration.class,
                Duration.ofSeconds(3),
                boolean.class,
                false,
                long.class,
                1L,
                Path.class,
                Path.of("x"));
        for (Option<?> option : Option.all()) {
            Method method = Stream.of(Fabric.Builder.class.getMethods())
                    .filter(each -> each.getName().equals(option.method()))
                    .findFirst()
                    .orElseThrow();
            int number = option.equals(Option.MTU) ? 256 : option.equals(Option.MAX_MESSAGE_SIZE) ? 1 << 20 : 1;
            Fabric.Builder builder = Fabric.builder();
            method.invoke(builder, new Object[] {samples.getOrDefault(method.getParameterTypes()[0], number)});
            assertThat(builder.settings())
                    .filteredOn(setting -> setting.source().equals("the program"))
                    .extracting(Setting::name)
                    .containsExactly(option.name());
        }
    }

    @Test
    void theManualHasEachRowAsTheTableGivesIt() throws IOException {
        String page = Files.readString(Lab.root().resolve("docs/settings.md"));
        for (Option<?> option : Option.all()) {
            assertThat(page)
                    .contains("| `%s` | `%s` | `%s` | %s | %s |"
                            .formatted(
                                    option.name(),
                                    option.method(),
                                    option.variable(),
                                    option.initial().isEmpty() ? "none" : option.initial(),
                                    option.choices()));
        }
    }
}
