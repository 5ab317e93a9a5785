package dev.verbena.lab;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.Prototype;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// Has the C compiler check a binding against the installed headers.
///
/// Every public constant of a binding class is a claim about the C name that it carries: a number, a
/// function's type, or in a nested class a struct member's offset, width and type.
public final class HeaderCheck {
    private final List<String> preamble = new ArrayList<>(List.of("#include <stddef.h>", "#include <stdint.h>"));
    private final List<String> claims = new ArrayList<>();

    public HeaderCheck(String... headers) {
        Stream.of(headers).forEach(header -> preamble.add("#include <" + header + ">"));
    }

    /// Adds the claims of classes of constants, functions and structs.
    public HeaderCheck bindings(Class<?>... bindings) {
        for (Class<?> binding : bindings) {
            constantsOf(binding).forEach(this::addTopLevel);
            for (Class<?> struct : binding.getClasses()) {
                String type = "struct " + struct.getSimpleName();
                Map<String, Object> members = constantsOf(struct);
                String origin = originOf(type, members);
                members.forEach((member, value) -> addMember(type, origin, member.replace('$', '.'), value));
            }
        }
        return this;
    }

    /// Adds a line of C before the claims.
    public HeaderCheck declare(String line) {
        preamble.add(line);
        return this;
    }

    /// Adds a constant expression that must hold.
    public HeaderCheck claim(String expression) {
        claims.add(expression);
        return this;
    }

    /// Returns the claims that the compiler refutes.
    ///
    /// @throws AssertionError if the headers do not even have a name that the binding uses
    public List<String> refuted(Path folder, String... flags) throws IOException {
        if (claims.isEmpty()) {
            throw new AssertionError("the binding makes no claim");
        }
        List<String> source = new ArrayList<>(preamble);
        claims.forEach(claim -> source.add("_Static_assert(" + claim + ", \"" + claim + "\");"));
        List<Object> arguments = new ArrayList<>(List.of(flags));
        // Without -pedantic, gcc takes glibc's transparent unions for the pointers that they hold.
        arguments.addAll(List.of("-D_GNU_SOURCE", "-fsyntax-only", Files.write(folder.resolve("claims.c"), source)));
        Child.Result result = Gcc.run(arguments.toArray());
        List<String> refuted = claims.stream()
                .filter(claim -> result.err().contains("static assertion failed: \"" + claim + "\""))
                .toList();
        if (refuted.isEmpty()) {
            result.successfully();
        }
        return refuted;
    }

    private void addTopLevel(String name, Object value) {
        switch (value) {
            case Integer number -> claims.add("(int) (" + name + ") == " + number);
            case Long number -> claims.add("(uint64_t) (" + name + ") == " + Long.toUnsignedString(number) + "ULL");
            case CFunction function -> addFunction(function.prototype().name(), function.prototype());
            default -> {}
        }
    }

    /// Returns what to add to C's offsets to get the binding's, and takes the anchor out of the members.
    private static String originOf(String type, Map<String, Object> members) {
        if (!(members.remove("ANCHOR") instanceof CBytes anchor)) {
            return "";
        }
        String name = members.keySet().stream()
                .filter(member -> anchor.equals(members.get(member)))
                .findFirst()
                .orElseThrow();
        return " - offsetof(" + type + ", " + name + ") + " + anchor.offset();
    }

    private void addMember(String type, String origin, String name, Object value) {
        String member = "((" + type + " *) 0)->" + name;
        String offset = "offsetof(" + type + ", " + name + ")" + origin + " == ";
        switch (value) {
            case CField field -> claims.addAll(List.of(offset + field.offset(), sizeOf(member, field.width())));
            case CBytes bytes when bytes.length() == 0 -> claims.add(offset + bytes.offset());
            case CBytes bytes -> claims.addAll(List.of(offset + bytes.offset(), sizeOf(member, bytes.length())));
            case CMethod method -> {
                claims.add(offset + method.slot().offset());
                addFunction("*" + member, method.prototype());
            }
            case Integer size when name.equals("SIZE") -> claims.add(sizeOf(type, size));
            case Integer room when name.equals("ROOM") -> claims.add("sizeof(" + type + ") <= " + room);
            case Integer prefix when name.equals("PREFIX") -> claims.add("sizeof(" + type + ") >= " + prefix);
            default -> throw new AssertionError(type + " has an unchecked constant " + name);
        }
    }

    private void addFunction(String expression, Prototype prototype) {
        claims.add("__builtin_types_compatible_p(__typeof__(" + expression + "), " + prototype.cType() + ")");
        Stream.concat(Stream.of(prototype.result()), prototype.parameters().stream())
                .filter(type -> !type.equals("void"))
                .forEach(type -> claims.add(sizeOf(type, Prototype.widthOf(type))));
    }

    private static String sizeOf(String what, int size) {
        return "sizeof(" + what + ") == " + size;
    }

    private static Map<String, Object> constantsOf(Class<?> holder) {
        Map<String, Object> constants = new LinkedHashMap<>();
        for (Field field : holder.getFields()) {
            try {
                constants.put(field.getName(), field.get(null));
            } catch (IllegalAccessException e) {
                throw new LinkageError(field + " cannot be read", e);
            }
        }
        return constants;
    }
}
