package dev.verbena.ffi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.arbitrary;
import static org.quicktheories.generators.SourceDSL.lists;

import org.junit.jupiter.api.Test;

class PrototypeTest {
    @Test
    void aPrintedPrototypeParsesBack() {
        var types = arbitrary().pick("int", "size_t", "const char *", "struct fid **", "enum fi_type", "unsigned int");
        qt().withFixedSeed(1)
                .forAll(
                        types,
                        arbitrary().pick("", "f", "fi_getinfo"),
                        lists().of(types).ofSizeBetween(0, 9))
                .checkAssert((result, name, parameters) -> {
                    String list = parameters.isEmpty() ? "void" : String.join(", ", parameters);
                    Prototype parsed =
                            Prototype.parse(result + (result.endsWith("*") ? "" : " ") + name + "(" + list + ")");
                    assertThat(parsed).isEqualTo(new Prototype(result, name, parameters, 0));
                    assertThat(parsed.descriptor().argumentLayouts()).hasSameSizeAs(parameters);
                });
    }

    @Test
    void anUnknownTypeIsNotGuessed() {
        assertThatThrownBy(Prototype.parse("int f(double)")::descriptor).hasMessageContaining("double");
    }
}
