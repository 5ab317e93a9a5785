package dev.verbena.cli.receive;

import dev.verbena.cli.Failure;
import dev.verbena.cli.Metadata;
import java.io.IOException;
import java.nio.file.attribute.BasicFileAttributes;

/// A file or link that a client asks for.
///
/// @param name its path under the server's folder
/// @param firstRelease whether the client is one that can neither resume nor wait at the end for its files
public record Goal(String name, Metadata metadata, long size, boolean replace, boolean firstRelease) {
    String last() {
        return name.substring(name.lastIndexOf('/') + 1);
    }

    void requireFreeName(Folder folder) throws IOException {
        BasicFileAttributes found = folder.find(last());
        if (found != null && found.isDirectory()) {
            throw new Failure(
                    "cannot write " + name + ", because a folder has that name; remove it or rename the source");
        }
        if (found != null && !replace) {
            throw new Failure(name + " already exists on the server" + (metadata.isArchive() ? ", and differs" : "")
                    + "; pass --replace to replace it");
        }
    }

    Failure failed(IOException cause) {
        return new Failure("cannot write " + name, cause);
    }
}
