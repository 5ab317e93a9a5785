package dev.verbena.nio.programs;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/// Keeps a number of busy connections open at once, and closes them. Then it waits for one more to move.
public final class Crowd {
    private Crowd() {}

    public static void main(String[] arguments) throws Exception {
        Pair.moved().close();
        List<Pair> all = new ArrayList<>();
        while (all.size() < Integer.parseInt(arguments[0])) {
            Pair pair = Pair.open();
            all.add(pair);
            Noise sent = new Noise();
            Noise received = new Noise();
            for (int i = 0; i < 10; i++) {
                pair.client().write(ByteBuffer.wrap(sent.next(100)));
                received.check(
                        ByteBuffer.wrap(pair.server().socket().getInputStream().readNBytes(100)));
                Thread.sleep(2);
            }
        }
        for (Pair pair : all) {
            pair.close();
        }
        Pair.moved().close();
        System.out.println("every byte came, and a later connection moved");
    }
}
