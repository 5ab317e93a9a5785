package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CMethod;
import dev.verbena.lab.Lab;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.mlx5.binding.VendorPort;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.ofi.binding.Tables;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.VerbsObjects;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// Keeps docs/functions.md complete.
class FunctionsPageTest {
    /// The inline calls that are not named by their table's prefix and their slot.
    private static final Map<String, String> IRREGULAR = Map.of(
            "fi_bind",
            "fi_ep_bind",
            "ibv_wc_start_poll",
            "ibv_start_poll",
            "ibv_wc_end_poll",
            "ibv_end_poll",
            "ibv_ibv_destroy_flow",
            "ibv_destroy_flow");

    private static String prefixOf(String table) {
        return switch (table) {
            case "fi_ops_tagged" -> "fi_t";
            case "fi_ops_av", "fi_ops_cq", "fi_ops_eq", "fi_ops_mr" -> table.replace("ops_", "") + "_";
            case "ibv_cq_ex" -> "ibv_wc_";
            default -> table.startsWith("fi_") ? "fi_" : "ibv_";
        };
    }

    @Test
    void everyBoundFunctionHasARow() throws IOException {
        Stream<String> exported = Stream.of(
                        Exports.class,
                        Ibverbs.class,
                        Rdmacm.class,
                        Mlx5dv.class,
                        VendorPort.class,
                        Libcuda.class,
                        Steering.class,
                        DvQueues.class)
                .flatMap(binding -> Stream.of(binding.getFields()))
                .filter(field -> field.getType() == CFunction.class)
                .map(Field::getName);
        Stream<String> inline = Stream.of(Tables.class, VerbsObjects.class)
                .flatMap(binding -> Stream.of(binding.getClasses()))
                .flatMap(table -> Stream.of(table.getFields()))
                .filter(field -> field.getType() == CMethod.class)
                .map(field -> prefixOf(field.getDeclaringClass().getSimpleName()) + field.getName());
        List<String> bound = Stream.concat(exported, inline)
                .map(name -> IRREGULAR.getOrDefault(name, name))
                .toList();
        List<String> documented = Files.readAllLines(Lab.root().resolve("docs/functions.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .flatMap(line -> Stream.of(line.split("\\|", -1)[1].split("[`, ]+", -1)))
                .toList();
        assertThat(documented).containsAll(bound);
        assertThat(bound).hasSizeGreaterThan(130);
    }
}
