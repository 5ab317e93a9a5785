package dev.verbena.cli;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/// Something that went wrong, as a sentence for the user.
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Failure(String message) {
        super(message);
    }

    /// Words a file error. Java's own messages often give only the file's name.
    public Failure(String doing, IOException cause) {
        super(doing + ": " + reason(cause), cause);
    }

    private static String reason(IOException cause) {
        return switch (cause) {
            case NoSuchFileException _ -> "there is no such file or folder; check the path";
            case AccessDeniedException _ -> "permission is denied; check its owner and mode";
            case java.nio.file.FileSystemLoopException _ -> "its symbolic links form a loop; remove one";
            case IOException full
            when String.valueOf(full.getMessage()).matches("(?s).*(No space left|quota exceeded).*") ->
                "the disk or its quota is full; free some space there";
            case FileSystemException error when error.getReason() != null -> error.getReason();
            default -> String.valueOf(cause.getMessage());
        };
    }
}
