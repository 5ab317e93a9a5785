package dev.verbena.junit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/// The lab's scripts and sources, unpacked from this jar into a folder that is named for their content.
final class LabFiles {
    private static final String RESOURCES = "META-INF/verbena-lab";

    private static @Nullable Path unpacked;

    private LabFiles() {}

    /// Builds the model, and returns its folder.
    static Path model() throws IOException, InterruptedException {
        String packages = "gcc, make, libibverbs-dev, ibverbs-providers and a linux-headers-*-common";
        require(packages, "cc", "make", "flock");
        Path folder = folder().resolve("mlx5sim");
        // Another JVM may be building it too.
        Process make = new ProcessBuilder("flock", folder.toString(), "make", "-s", "-j4", "-C", folder.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(make.getInputStream().readAllBytes(), UTF_8);
        if (make.waitFor() != 0) {
            throw new IOException("the model did not compile ("
                    + output.strip().lines().findFirst().orElse("") + "); install Debian's " + packages);
        }
        return folder;
    }

    /// Returns the script that runs the guest.
    static Path guest() throws IOException {
        require(
                "qemu-system-x86, busybox-static, cpio, kmod, xz-utils, iproute2 and ibverbs-providers",
                "qemu-system-x86_64",
                "busybox",
                "cpio",
                "depmod",
                "xz",
                "rdma");
        return folder().resolve("softroce");
    }

    private static void require(String packages, String... programs) throws IOException {
        if (!System.getProperty("os.name").equals("Linux")
                || !System.getProperty("os.arch").equals("amd64")) {
            throw new IOException("the lab needs Linux on x86-64; use a container or a virtual machine of that kind");
        }
        List<String> folders = List.of((System.getenv("PATH") + ":/usr/sbin:/sbin").split(":", -1));
        for (String program : programs) {
            if (folders.stream().noneMatch(folder -> Files.isExecutable(Path.of(folder, program)))) {
                throw new IOException(program + " is missing; install Debian's " + packages);
            }
        }
    }

    private static synchronized Path folder() throws IOException {
        if (unpacked == null) {
            URI resources = URI.create(requireNonNull(LabFiles.class.getResource("/" + RESOURCES + "/softroce"))
                    .toString());
            try (FileSystem _ =
                    resources.getScheme().equals("jar") ? FileSystems.newFileSystem(resources, Map.of()) : null) {
                unpacked = unpack(requireNonNull(Path.of(resources).getParent()));
            }
        }
        return unpacked;
    }

    private static Path unpack(Path source) throws IOException {
        Map<String, byte[]> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(source)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                files.put(source.relativize(file).toString(), Files.readAllBytes(file));
            }
        }
        CRC32C content = new CRC32C();
        files.values().forEach(content::update);
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path folder = Path.of(cache, "verbena", "lab-" + Long.toHexString(content.getValue()));
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Path target = folder.resolve(file.getKey());
            if (!Files.exists(target)) {
                // Each file appears whole, because another JVM may be unpacking too.
                Path part =
                        Files.createTempFile(Files.createDirectories(requireNonNull(target.getParent())), ".", ".part");
                Files.setPosixFilePermissions(
                        Files.write(part, file.getValue()), PosixFilePermissions.fromString("rwxr-xr-x"));
                Files.move(part, target, StandardCopyOption.ATOMIC_MOVE);
            }
        }
        return folder;
    }
}
