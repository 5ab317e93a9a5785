package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Runs the classes whose names end in `OnModel`, which need the model's devices.
class ModelTest {
    @ParameterizedTest
    @ValueSource(strings = {"ib", "roce"})
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void theApiWorksInBothPortModes(String link) {
        try (Model model = new Model(link)) {
            assertThat(model.run(new Jvm(), DataPathOnModel.class)).isPositive();
        }
    }
}
