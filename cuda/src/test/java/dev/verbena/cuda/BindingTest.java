package dev.verbena.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.cuda.binding.Libcuda;
import dev.verbena.ffi.CFunction;
import dev.verbena.lab.Gpus;
import dev.verbena.lab.HeaderCheck;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BindingTest {
    @Test
    void libcudaMatchesItsHeader(@TempDir Path folder) throws IOException {
        assumeTrue(Gpus.hasHeader(), "cuda.h is not installed");
        String wait = "struct CUstreamMemOpWaitValueParams_st";
        HeaderCheck check = new HeaderCheck(Gpus.header().toString())
                .bindings(Libcuda.class)
                .claim("sizeof(CUstreamBatchMemOpParams) == " + Libcuda.CUstreamMemOpWaitValueParams_st.ROOM)
                .claim("offsetof(" + wait + ", value) == offsetof(" + wait + ", value64)");
        for (String field : List.of("operation", "address", "value", "value64", "flags")) {
            check.claim("offsetof(" + wait + ", " + field + ") == offsetof(" + wait.replace("Wait", "Write") + ", "
                    + field + ")");
        }

        assertThat(check.refuted(folder)).isEmpty();
    }

    /// The header turns an old name into the newest function's, so the check above would pass with the old one
    /// bound.
    @Test
    void noBoundNameIsAMacroForAnother(@TempDir Path folder) throws IOException {
        assumeTrue(Gpus.hasHeader(), "cuda.h is not installed");
        HeaderCheck check = new HeaderCheck(Gpus.header().toString())
                .declare("#define TEXT(name) #name")
                .declare("#define LENGTH(name) sizeof(TEXT(name))");
        Stream.of(Libcuda.class.getFields())
                .filter(field -> field.getType() == CFunction.class)
                .forEach(field -> check.claim(
                        "LENGTH(" + field.getName() + ") == " + (field.getName().length() + 1)));

        assertThat(check.refuted(folder)).isEmpty();
    }
}
