package dev.verbena.ffi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.util.List;
import java.util.stream.Stream;

/// A C function's declaration, as a header writes it but without parameter names.
///
/// The call's shape is derived from this text, and the C compiler checks the same text against the
/// header. Every pointer crosses the boundary as a `long`.
///
/// @param name empty for a function pointer
/// @param variadic how many of the last parameters stand for C's `...`
public record Prototype(String result, String name, List<String> parameters, int variadic) {
    /// Parses text such as `int close(int)`, or `int (struct fid *)` for a function pointer.
    public static Prototype parse(String text) {
        int open = text.indexOf('(');
        if (open < 1 || !text.endsWith(")")) {
            throw new IllegalArgumentException("not a C prototype: " + text);
        }
        int nameStart = 1 + Math.max(text.lastIndexOf(' ', open), text.lastIndexOf('*', open));
        String list = text.substring(open + 1, text.length() - 1);
        return new Prototype(
                text.substring(0, nameStart).strip(),
                text.substring(nameStart, open),
                list.equals("void") ? List.of() : List.of(list.split(", ", -1)),
                0);
    }

    /// Returns the width in bytes that a C type is passed with.
    public static int widthOf(String type) {
        if (type.endsWith("*")) {
            return 8;
        }
        if (type.startsWith("enum ")) {
            return 4;
        }
        return switch (type) {
            case "uint8_t", "unsigned char", "bool" -> 1;
            case "uint16_t", "__be16" -> 2;
            case "int", "unsigned int", "uint32_t", "socklen_t", "__be32" -> 4;
            case "long",
                    "unsigned long",
                    "unsigned long long",
                    "size_t",
                    "ssize_t",
                    "off_t",
                    "uint64_t",
                    "nfds_t",
                    "fi_addr_t",
                    "__be64" -> 8;
            case "CUipcMemHandle" -> 64;
            default -> throw new IllegalArgumentException("no width is known for the C type " + type);
        };
    }

    /// Returns the function's type in C's own syntax.
    public String cType() {
        List<String> shown = variadic > 0 ? replacingLast(variadic, "...") : parameters;
        return result + " (" + (shown.isEmpty() ? "void" : String.join(", ", shown)) + ")";
    }

    Prototype withVariadic(String... types) {
        return new Prototype(result, name, replacingLast(1, types), types.length);
    }

    private List<String> replacingLast(long count, String... last) {
        return Stream.concat(parameters.stream().limit(parameters.size() - count), Stream.of(last))
                .toList();
    }

    FunctionDescriptor descriptor() {
        MemoryLayout[] arguments = new MemoryLayout[parameters.size()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = layoutOf(parameters.get(i));
        }
        return result.equals("void")
                ? FunctionDescriptor.ofVoid(arguments)
                : FunctionDescriptor.of(layoutOf(result), arguments);
    }

    private static MemoryLayout layoutOf(String type) {
        return switch (widthOf(type)) {
            case 1 -> JAVA_BYTE;
            case 2 -> JAVA_SHORT;
            case 4 -> JAVA_INT;
            case 8 -> JAVA_LONG;
            // A struct of bytes, passed by value.
            default -> MemoryLayout.structLayout(MemoryLayout.sequenceLayout(widthOf(type), JAVA_BYTE));
        };
    }
}
