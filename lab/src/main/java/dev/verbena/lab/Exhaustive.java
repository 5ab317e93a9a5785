package dev.verbena.lab;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/// Marks a test that CI has no time for. `./run-tests --all` runs it.
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfSystemProperty(named = "verbena.lab.all", matches = "true", disabledReason = Exhaustive.REASON)
public @interface Exhaustive {
    String REASON = "only in ./run-tests --all";
}
