package dev.verbena.contract;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;

/// What a process holds that a leak would grow.
///
/// @param residentKib resident memory, less the JIT compilers' share
record Holdings(long descriptors, long threads, long mappings, long sharedFiles, long residentKib) {
    /// What [#now] needs. With the heap and the compiler's threads fixed, whatever grows is native memory.
    static final List<String> JVM_OPTIONS = List.of(
            "-Xms128m",
            "-Xmx128m",
            "-XX:+AlwaysPreTouch",
            "-XX:-UseDynamicNumberOfCompilerThreads",
            "-XX:NativeMemoryTracking=summary");

    private static final CFunction MALLOC_TRIM = NativeLibrary.LIBC.function("int malloc_trim(size_t)");
    private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s+(\\d+) kB");

    /// HotSpot pools megabytes of compiler scratch as arena chunks, and frees them every five seconds.
    private static final Pattern COMPILERS =
            Pattern.compile("(?m)^- +(?:Arena Chunk|Compiler|Code) \\(reserved=\\d+KB, committed=(\\d+)KB");

    static Holdings now() throws IOException, JMException {
        System.gc();
        long compilers;
        long resident;
        // The two figures belong together only if nothing was compiled or freed between them.
        do {
            compilers = compilersKib();
            LockSupport.parkNanos(30_000_000);
            MALLOC_TRIM.call(0);
            resident = sum(RESIDENT, Files.readString(Path.of("/proc/self/status")));
        } while (compilers != compilersKib());
        return new Holdings(
                count("/proc/self/fd"),
                count("/proc/self/task"),
                Files.readAllLines(Path.of("/proc/self/maps")).size(),
                count("/dev/shm"),
                resident - compilers);
    }

    static Holdings parse(String line) {
        long[] figures =
                Stream.of(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new Holdings(figures[0], figures[1], figures[2], figures[3], figures[4]);
    }

    String line() {
        return descriptors + " " + threads + " " + mappings + " " + sharedFiles + " " + residentKib;
    }

    private static long compilersKib() throws JMException {
        Object summary = ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        "vmNativeMemory",
                        new Object[] {new String[] {"summary"}},
                        new String[] {String[].class.getName()});
        return sum(COMPILERS, summary.toString());
    }

    private static long sum(Pattern figure, String text) {
        return figure.matcher(text)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .reduce(Long::sum)
                .orElseThrow(() -> new AssertionError("nothing matches " + figure + " in " + text));
    }

    private static int count(String folder) {
        return new File(folder).list().length;
    }
}
