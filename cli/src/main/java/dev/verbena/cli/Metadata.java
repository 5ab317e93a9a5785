package dev.verbena.cli;

import java.nio.file.attribute.FileTime;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// What a copy carries of a file, a folder or a link besides its name and content.
///
/// @param mode the permissions and the sticky bit, and never setuid or setgid
/// @param modified null unless the copy is an archive, which keeps the time and the exact mode
public record Metadata(int mode, @Nullable FileTime modified) {
    private static final int STICKY = 01000;
    private static final String LETTERS = "rwxrwxrwx";
    private static final Pattern PERMISSIONS = Pattern.compile("([r-][w-][x-]){3}");

    public Metadata {
        mode &= modified == null ? 0777 : STICKY | 0777;
    }

    /// Reads the permissions that every release sends, and what [#appendTo] has put at the request's end.
    public static Metadata read(String permissions, Packet.Reader rest) {
        if (!PERMISSIONS.matcher(permissions).matches()) {
            throw Packet.malformed();
        }
        int mode = 0;
        for (int i = 0; i < LETTERS.length(); i++) {
            mode |= permissions.charAt(i) == '-' ? 0 : 0400 >> i;
        }
        if (!rest.hasMore() || rest.number() == 0) {
            return new Metadata(mode, null);
        }
        try {
            mode |= rest.number() != 0 ? STICKY : 0;
            long seconds = rest.number();
            long nanos = rest.number();
            // Before 1970, Java sets a time that has a fraction as 1970 itself.
            return new Metadata(mode, FileTime.from(Instant.ofEpochSecond(seconds, seconds < 0 ? 0 : nanos)));
        } catch (DateTimeException | ArithmeticException e) {
            throw Packet.malformed();
        }
    }

    public boolean isArchive() {
        return modified != null;
    }

    /// Returns the permissions as `ls` writes them.
    public String permissions() {
        char[] letters = LETTERS.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            letters[i] = (mode & 0400 >> i) != 0 ? letters[i] : '-';
        }
        return new String(letters);
    }

    public Packet appendTo(Packet request) {
        if (modified == null) {
            return request.number(0);
        }
        Instant time = modified.toInstant();
        return request.number(1)
                .number(mode & STICKY)
                .number(time.getEpochSecond())
                .number(time.getNano());
    }
}
