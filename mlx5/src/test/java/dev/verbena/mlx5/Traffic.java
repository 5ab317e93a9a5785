package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.mlx5.Ifc.query_hca_cap_in;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/// The commands and work entries of one process, from the model's log.
record Traffic(List<Mailbox> commands, List<Mailbox> entries) {
    static Traffic read(Path log) throws IOException {
        Traffic traffic = new Traffic(new ArrayList<>(), new ArrayList<>());
        for (String line : Files.readAllLines(log)) {
            String[] words = line.split(" ", -1);
            boolean command = words[0].equals("cmd");
            (command ? traffic.commands : traffic.entries)
                    .add(Mailbox.of(HexFormat.of().parseHex(words[command ? 2 : 3])));
        }
        return traffic;
    }

    List<Mailbox> commands(int opcode) {
        return commands.stream()
                .filter(command -> command.get(query_hca_cap_in.opcode) == opcode)
                .toList();
    }

    Mailbox last(int opcode) {
        return commands(opcode).getLast();
    }

    List<Mailbox> entries(int opcode) {
        return entries.stream().filter(entry -> entry.toBytes()[3] == opcode).toList();
    }

    /// Names every field in which two mailboxes differ, and every differing bit that has no name.
    ///
    /// @param handles fields whose number the device or the system picks. They differ only if one is zero.
    static Set<String> differences(
            Mailbox ours, Mailbox theirs, Map<String, MailboxField> fields, Set<String> handles) {
        assertThat(ours.size()).as("the size").isEqualTo(theirs.size());
        Set<String> different = new TreeSet<>();
        for (int bit = 0; bit < 8 * ours.size(); bit++) {
            int position = bit;
            if (ours.get(new MailboxField(position, 1)) != theirs.get(new MailboxField(position, 1))) {
                different.add(fields.entrySet().stream()
                        .filter(field -> position >= field.getValue().offset()
                                && position
                                        < field.getValue().offset()
                                                + field.getValue().width())
                        .min(Comparator.comparingInt(field -> field.getValue().width()))
                        .map(Map.Entry::getKey)
                        .orElse("bit 0x" + Integer.toHexString(position)));
            }
        }
        different.removeIf(
                name -> handles.contains(name) && !isZero(ours, fields.get(name)) && !isZero(theirs, fields.get(name)));
        return different;
    }

    private static boolean isZero(Mailbox mailbox, MailboxField field) {
        return IntStream.range(0, field.width())
                .allMatch(bit -> mailbox.get(new MailboxField(field.offset() + bit, 1)) == 0);
    }
}
