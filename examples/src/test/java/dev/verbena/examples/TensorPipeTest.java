package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.examples.gpu.TensorPipe;
import dev.verbena.lab.Child;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// The model cannot reach a real GPU's memory, so this always takes the stand-in.
@Tag("slow")
class TensorPipeTest {
    @Test
    void everyTensorArrivesInOrder() {
        Jvm jvm = new Jvm().property("verbena.library.cuda", Gpus.standIn());
        try (Model model = new Model("roce");
                Child receiver = Child.start(
                        model.inside(jvm.command(TensorPipe.class, "receive", "mlx5_0", 3, "127.0.0.1", 0)))) {
            String port = receiver.readLine().substring("listening on port ".length());

            Child.Result sender =
                    Child.run(model.inside(jvm.command(TensorPipe.class, "send", "mlx5_2", 3, "127.0.0.1", port)));

            assertThat(sender).isEqualTo(new Child.Result(0, "sent 500 tensors", ""));
            assertThat(receiver.finish().successfully()).endsWith("received 500 tensors");
        }
    }
}
