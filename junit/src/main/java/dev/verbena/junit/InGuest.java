package dev.verbena.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/// Runs a class's tests in a virtual machine that has the kernel's Soft-RoCE device `rxe0`, at 192.0.2.1 and
/// 2001:db8::1. Otherwise it is like [OnModel].
///
/// The machine starts once for the class, and has 15 minutes. It reads the class path and writes to the current
/// folder. Its processor is emulated, so times mean nothing.
@Documented
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(LabExtension.class)
public @interface InGuest {}
