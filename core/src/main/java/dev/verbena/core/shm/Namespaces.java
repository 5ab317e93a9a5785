package dev.verbena.core.shm;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// Where a process runs, which decides how a peer can get at its descriptors. What is unknown is empty or 0.
///
/// @param boot the kernel's boot id
/// @param processes the inode of the process namespace
/// @param users the inode of the user namespace
record Namespaces(String boot, long processes, long users) {
    static final int PROCESS = (int) ProcessHandle.current().pid();

    static Namespaces decode(Decoder in) {
        return new Namespaces(in.text(), in.int64(), in.int64());
    }

    static Namespaces ofThisProcess() {
        return new Namespaces(read("/proc/sys/kernel/random/boot_id"), hasOwnProc() ? inode("pid") : 0, inode("user"));
    }

    /// Returns whether a user id may also stand for users that this namespace has no number for.
    static boolean isAmbiguous(int user) {
        String overflow = read("/proc/sys/kernel/overflowuid");
        if (!Integer.toUnsignedString(user).equals(overflow.isEmpty() ? "65534" : overflow)) {
            return false;
        }
        return !read("/proc/self/uid_map").matches("0\\s+0\\s+4294967295");
    }

    Encoder encode(Encoder out) {
        return out.text(boot).int64(processes).int64(users);
    }

    boolean isOtherHostThan(Namespaces other) {
        return !boot.isEmpty() && !other.boot.isEmpty() && !boot.equals(other.boot);
    }

    /// Returns whether two processes of one host mean the same by a process id and by a user id.
    boolean sharesIdsWith(Namespaces other) {
        return processes != 0 && processes == other.processes && users == other.users;
    }

    /// A `/proc` that was mounted for an outer namespace lists processes under other numbers.
    private static boolean hasOwnProc() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self")).toString().equals(String.valueOf(PROCESS));
        } catch (IOException unknown) {
            return false;
        }
    }

    private static long inode(String kind) {
        try {
            return (Long) Files.getAttribute(Path.of("/proc/self/ns", kind), "unix:ino");
        } catch (IOException unknown) {
            return 0;
        }
    }

    private static String read(String file) {
        try {
            return String.join(" ", Files.readAllLines(Path.of(file))).strip();
        } catch (IOException unknown) {
            return "";
        }
    }
}
