package dev.verbena.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/// Runs a class's tests in a second JVM, whose libibverbs finds the ConnectX model's devices `mlx5_0` and up.
///
/// The whole class runs there once, with its set-up methods, and each test here reports what happened there.
/// Constructors and the sources of parameters run here too, so they must not need a device.
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(LabExtension.class)
public @interface OnModel {
    /// Returns how many devices there are: 1, 2, 3 or 8.
    int devices() default 1;

    /// Returns whether the ports are RoCE, and not InfiniBand.
    boolean roce() default false;
}
