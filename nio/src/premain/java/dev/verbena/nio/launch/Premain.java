package dev.verbena.nio.launch;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;

/** The agent's entry. It is compiled for Java 8, so that any JVM can be told why the agent stands aside. */
public final class Premain {
    /** The agent replaces calls inside the JDK, and another release may make others. */
    private static final String JDK = "25";

    private Premain() {}

    public static void premain(String arguments, Instrumentation instrumentation) {
        String version = System.getProperty("java.specification.version");
        if (!JDK.equals(version)) {
            standAside("it needs JDK " + JDK + ", and this is " + version);
        } else if (arguments != null && !arguments.isEmpty()) {
            standAside("it takes no arguments; give its settings as -Dverbena.nio.NAME=VALUE");
        } else {
            try {
                Class.forName("dev.verbena.nio.launch.Launcher")
                        .getMethod("launch", Instrumentation.class, URL.class)
                        .invoke(null, instrumentation, Premain.class.getProtectionDomain().getCodeSource().getLocation());
            } catch (InvocationTargetException e) {
                Throwable cause = e.getCause();
                while (cause.getCause() != null) {
                    cause = cause.getCause();
                }
                standAside(cause instanceof IllegalArgumentException ? cause.getMessage() : cause.toString());
            } catch (ReflectiveOperationException e) {
                standAside(e.toString());
            }
        }
    }

    private static void standAside(String reason) {
        System.err.println("verbena: the agent stands aside, and every connection stays on TCP: " + reason);
    }
}
