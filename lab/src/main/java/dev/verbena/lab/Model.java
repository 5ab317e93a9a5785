package dev.verbena.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/// A fabric of `lab/mlx5sim`, the ConnectX model, with three devices. The commands that it wraps all share it.
///
/// `mlx5_0` and `mlx5_1` are two functions of one adapter, and `mlx5_2` is another adapter.
public final class Model implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofMinutes(10);
    private static boolean built;

    private final Map<String, Object> environment = new LinkedHashMap<>();
    private final Path state = Path.of(System.getProperty("java.io.tmpdir"), "mlx5sim-" + UUID.randomUUID());

    /// Takes `ib` or `roce`.
    public Model(String link) {
        build();
        with("MLX5SIM_LINK", link).with("MLX5SIM_DEVICES", 3).with("MLX5SIM_STATE", state);
    }

    public static Path folder() {
        return Lab.root().resolve("lab/mlx5sim");
    }

    /// Returns whether this process runs on the model.
    public static boolean isInside() {
        return System.getenv("MLX5SIM_STATE") != null;
    }

    /// Sets a variable of the model's README, or any other.
    public Model with(String variable, Object value) {
        environment.put(variable, value);
        return this;
    }

    /// Returns a command that runs another on the model.
    public List<String> inside(List<String> command) {
        List<String> all = new ArrayList<>(List.of("env"));
        environment.forEach((variable, value) -> all.add(variable + "=" + value));
        all.add(folder().resolve("mlx5sim-run").toString());
        all.addAll(command);
        return all;
    }

    /// Runs test classes in a JVM on the model, as [Guest#run] does in a guest.
    public long run(Jvm jvm, Class<?>... tests) {
        return run(jvm, Tests.of(tests));
    }

    public long run(Jvm jvm, Tests tests) {
        try (Child child =
                Child.start(inside(jvm.command(GuestMain.class, tests.selected().toArray())))) {
            child.echo();
            return tests.check(child.finish().successfully());
        }
    }

    @Override
    public void close() {
        try {
            Files.deleteIfExists(state);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static synchronized void build() {
        if (!built) {
            // Another test JVM may be building it too.
            String folder = folder().toString();
            List<String> command = List.of("flock", folder, "make", "-s", "-j2", "-C", folder);
            try (Child make = Child.start(command)) {
                make.finish(LIMIT).successfully();
            }
            built = true;
        }
    }
}
