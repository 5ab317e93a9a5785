package dev.verbena.lab;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/// The tests that another JVM is to run, in the guest or on the model. Each must pass, unless it is excused by name.
///
/// @param selected classes, or `Class#method`, with their packages
/// @param excused the same without packages
public record Tests(List<String> selected, Set<String> excused) {
    /// Selects classes. `-Dverbena.lab.only=Class#method,...` selects those instead, from the first one's package.
    public static Tests of(Class<?>... classes) {
        String only = System.getProperty("verbena.lab.only");
        Stream<String> names = only == null
                ? Stream.of(classes).map(Class::getName)
                : Stream.of(only.split(",", -1)).map(name -> classes[0].getPackageName() + "." + name);
        return new Tests(names.toList(), Set.of());
    }

    /// Names tests that may skip themselves in this run, as `Class` or `Class#method`.
    public Tests maySkip(String... names) {
        return new Tests(
                selected, Stream.concat(excused.stream(), Stream.of(names)).collect(Collectors.toUnmodifiableSet()));
    }

    /// Compares what [GuestMain] printed with the tests that this JVM finds, and returns how many passed.
    ///
    /// @throws AssertionError if one is missing
    long check(String output) {
        List<String> passed = reported(output, "SUCCESSFUL");
        List<String> skipped = reported(output, "ABORTED");
        List<String> postponed = Lab.isExhaustive() ? List.of() : reported(output, GuestMain.POSTPONED);
        List<String> missing = selected.stream()
                .flatMap(Tests::methodsOf)
                .filter(test -> !passed.contains(test) || skipped.contains(test))
                .filter(test -> !isAmong(test, excused) && !isAmong(test, postponed))
                .sorted()
                .toList();
        if (!missing.isEmpty()) {
            throw new AssertionError("these tests were skipped or never ran; if that is meant, name them in maySkip:\n"
                    + String.join("\n", missing));
        }
        return passed.size();
    }

    private static Stream<String> methodsOf(String selection) {
        if (selection.contains("#")) {
            return Stream.of(withoutPackage(selection.replaceFirst("\\(.*", "")));
        }
        List<String> methods = methodsOf(
                        ReflectionSupport.tryToLoadClass(selection).getNonNullOrThrow(IllegalArgumentException::new))
                .toList();
        if (methods.isEmpty()) {
            throw new AssertionError(selection + " has no tests");
        }
        return methods.stream();
    }

    /// JUnit's own plan will not do, since it has no methods for a parameterized class until that runs.
    private static Stream<String> methodsOf(Class<?> type) {
        return Stream.concat(
                AnnotationSupport.findAnnotatedMethods(type, Testable.class, HierarchyTraversalMode.TOP_DOWN).stream()
                        .map(method -> withoutPackage(type.getName()) + "#" + method.getName()),
                ReflectionSupport.streamNestedClasses(type, nested -> nested.isAnnotationPresent(Nested.class))
                        .flatMap(Tests::methodsOf));
    }

    static String withoutPackage(String name) {
        return name.substring(name.lastIndexOf('.') + 1);
    }

    private static boolean isAmong(String test, Collection<String> names) {
        return names.contains(test) || names.contains(test.substring(0, test.indexOf('#')));
    }

    private static List<String> reported(String output, String outcome) {
        return output.lines()
                .filter(line -> line.startsWith(outcome + " "))
                .map(line -> line.split("[ ,]", 3)[1])
                .toList();
    }
}
