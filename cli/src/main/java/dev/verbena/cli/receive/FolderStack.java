package dev.verbena.cli.receive;

import dev.verbena.cli.Failure;
import dev.verbena.cli.Metadata;
import java.io.IOException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;

/// The folders from the server's own down to the one that a client is filling. No link is followed on the way.
///
/// A client sends a folder's content before it moves on, so a folder that it has left is complete.
final class FolderStack {
    private final Destination destination;
    private final List<Folder> folders = new ArrayList<>();

    /// The names of all but the first.
    private final List<String> names = new ArrayList<>();

    FolderStack(Destination destination) {
        this.destination = destination;
    }

    /// Returns the folder that holds a name. It stays open until the next call.
    Folder parentOf(String name) throws IOException {
        List<String> parts = destination.parse(name);
        int depth = parts.size() - 1;
        int common = 0;
        while (common < Math.min(depth, names.size()) && names.get(common).equals(parts.get(common))) {
            common++;
        }
        leaveAllBut(common);
        if (folders.isEmpty()) {
            folders.add(new Folder(destination.root));
        }
        for (String part : parts.subList(common, depth)) {
            enter(part, name);
        }
        return folders.getLast();
    }

    /// Makes a folder unless it is there, and enters it. Returns whether it was made.
    boolean make(String name, Metadata metadata) throws IOException {
        String last = name.substring(name.lastIndexOf('/') + 1);
        boolean made = parentOf(name).makeFolder(last, metadata.mode());
        enter(last, name);
        folders.getLast().copyFrom(metadata, made);
        return made;
    }

    void close() throws IOException {
        try {
            leaveAllBut(0);
        } finally {
            // A folder that could not be given its mode must not keep those above it open.
            if (!names.isEmpty()) {
                close();
            } else if (!folders.isEmpty()) {
                folders.removeLast().release();
            }
        }
    }

    private void enter(String part, String name) throws IOException {
        BasicFileAttributes found = folders.getLast().find(part);
        if (found == null || !found.isDirectory()) {
            throw new Failure("cannot write " + name + ", because " + part
                    + " is not a real folder on the server; remove the file or symbolic link of that name");
        }
        folders.add(folders.getLast().open(part));
        names.add(part);
    }

    private void leaveAllBut(int depth) {
        while (names.size() > depth) {
            String name = String.join("/", names);
            names.removeLast();
            try {
                folders.removeLast().release();
            } catch (IOException e) {
                throw new Failure("cannot set the mode and time of " + name, e);
            }
        }
    }
}
