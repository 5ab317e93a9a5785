package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Fcntl.O_WRONLY;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.util.function.IntConsumer;

/// How peers get a worker's attention for a link that it is not watching. Belongs to the worker's thread.
///
/// A peer writes the link's number to a pipe, which wakes a sleeping worker, and then sets a shared word, which a
/// spinning one sees with no system call.
final class Doorbell {
    private static final String PURPOSE = "bell";
    private static final int SIZE = 4096;
    private static final int RUNG = 1;
    private static final int BYTES_PER_READ = 256 * Integer.BYTES;

    /// The pipe was full, so any link may have been meant.
    private static final int OVERFLOWED = 2;

    private static final MethodHandle READ = Libc.read.handle();
    private static final MethodHandle WRITE = Libc.write.handle();

    /// What a peer needs in order to ring.
    record Address(SharedFile.Ticket page, int pipe, String pipeName) {
        static Address decode(Decoder in) {
            return new Address(SharedFile.Ticket.decode(in), in.int32(), in.text());
        }

        Encoder encode(Encoder out) {
            return page.encode(out).int32(pipe).text(pipeName);
        }

        /// Names the same bell by other descriptors.
        Address at(int pageDescriptor, int pipeDescriptor) {
            return new Address(
                    new SharedFile.Ticket(pageDescriptor, page.high(), page.low()), pipeDescriptor, pipeName);
        }
    }

    /// Another worker's bell, which all of this worker's links to it share.
    static final class Remote {
        private final Pages page;
        final int pipe;
        private final long number;
        int users;

        Remote(int process, Address address) throws IOException {
            try (Undo undo = new Undo()) {
                page = SharedFile.map(process, address.page(), PURPOSE, false);
                undo.add(page::free);
                if (page.segment().byteSize() != SIZE || !address.pipeName().startsWith("pipe:[")) {
                    throw new IOException("the peer's bell is not one");
                }
                number = allocate(Integer.BYTES, undo);
                pipe = SharedFile.reopen(process, address.pipe(), address.pipeName(), O_WRONLY);
                var _ = undo.keep();
            }
        }

        void ring(int link) {
            RawMemory.setInt(number, link);
            boolean written = transfer(WRITE, pipe, number, Integer.BYTES) == Integer.BYTES;
            RingLayout.setBits(page.segment().address(), written ? RUNG : OVERFLOWED);
        }

        void close() {
            page.free();
            Libc.close.call(pipe);
            Libc.free.call(number);
        }
    }

    final Address address;
    final int descriptor;
    private final long word;
    private final Runnable close;
    private final long numbers;

    Doorbell() throws IOException {
        try (Undo undo = new Undo();
                Scratch scratch = new Scratch()) {
            SharedFile page = new SharedFile(PURPOSE, SIZE);
            undo.add(page.pages::free);
            undo.add(page::withdraw);
            long ends = scratch.int64(0);
            Errno.check("pipe2", Fcntl.pipe2.callForErrno(ends, O_CLOEXEC | O_NONBLOCK));
            descriptor = RawMemory.getInt(ends);
            // With no writer left, the pipe would always count as readable.
            int writer = RawMemory.getInt(ends + Integer.BYTES);
            undo.add(() -> Libc.close.call(descriptor));
            undo.add(() -> Libc.close.call(writer));
            numbers = allocate(BYTES_PER_READ, undo);
            word = page.pages.segment().address();
            address = new Address(page.ticket, writer, SharedFile.nameOf(writer));
            close = undo.keep();
        }
    }

    boolean wasRung() {
        return RingLayout.acquire(word) != 0;
    }

    /// Gives the number of each link that rang, and returns false if some are unknown.
    boolean answer(IntConsumer rang) {
        boolean whole = (RingLayout.exchange(word, 0) & OVERFLOWED) == 0;
        for (long size = BYTES_PER_READ; size == BYTES_PER_READ; ) {
            size = transfer(READ, descriptor, numbers, BYTES_PER_READ);
            for (long i = 0; i < size / Integer.BYTES; i++) {
                rang.accept(RawMemory.getInt(numbers + i * Integer.BYTES));
            }
        }
        return whole;
    }

    void close() {
        close.run();
    }

    /// Allocates with `calloc` rather than from an arena. A worker may change threads, so its arena would have to be a
    /// shared one, and closing that stops every thread.
    private static long allocate(int size, Undo undo) throws IOException {
        long address = Libc.calloc.call(1, size);
        if (address == 0) {
            throw new IOException("out of memory");
        }
        undo.add(() -> Libc.free.call(address));
        return address;
    }

    private static long transfer(MethodHandle call, int pipe, long buffer, long size) {
        try {
            return (long) call.invokeExact(pipe, buffer, size);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }
}
