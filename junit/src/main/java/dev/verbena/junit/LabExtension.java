package dev.verbena.junit;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.AnnotationSupport;

/// Runs a class in the lab, and then stands in for its methods here. In the lab's own JVM it does nothing.
final class LabExtension implements BeforeAllCallback, InvocationInterceptor {
    private static final boolean INSIDE = Boolean.getBoolean(LabMain.INSIDE);
    private static final ExtensionContext.Namespace NAMESPACE = ExtensionContext.Namespace.create(LabExtension.class);

    @Override
    public void beforeAll(ExtensionContext context) throws IOException, InterruptedException {
        ExtensionContext.Store store = context.getStore(NAMESPACE);
        // A nested class finds the run of the class around it.
        if (INSIDE || store.get(LabRun.class) != null) {
            return;
        }
        Class<?> tests = context.getRequiredTestClass();
        OnModel model = AnnotationSupport.findAnnotation(tests, OnModel.class).orElse(null);
        if (model != null && AnnotationSupport.isAnnotated(tests, InGuest.class)) {
            throw new IllegalStateException(tests + " has both @OnModel and @InGuest; give it a subclass for each");
        }
        store.put(LabRun.class, LabRun.of(tests, model));
    }

    @Override
    public void interceptBeforeAllMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        onlyInside(invocation);
    }

    @Override
    public void interceptBeforeEachMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        onlyInside(invocation);
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        onlyInside(invocation);
    }

    @Override
    public void interceptAfterAllMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        onlyInside(invocation);
    }

    @Override
    public void interceptTestMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        runOrReplay(invocation, context);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<@Nullable Void> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        runOrReplay(invocation, context);
    }

    @Override
    @SuppressWarnings("unchecked") // JUnit takes any stream of tests, whatever the method's type.
    public <T extends @Nullable Object> T interceptTestFactoryMethod(
            Invocation<T> invocation, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        if (INSIDE) {
            return invocation.proceed();
        }
        runOrReplay(invocation, context);
        return (T) Stream.empty();
    }

    private static void onlyInside(Invocation<?> invocation) throws Throwable {
        if (INSIDE) {
            invocation.proceed();
        } else {
            invocation.skip();
        }
    }

    private static void runOrReplay(Invocation<?> invocation, ExtensionContext context) throws Throwable {
        onlyInside(invocation);
        if (!INSIDE) {
            requireNonNull(context.getStore(NAMESPACE).get(LabRun.class, LabRun.class))
                    .replay(context.getUniqueId());
        }
    }
}
