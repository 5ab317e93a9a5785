package dev.verbena.mlx5;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.ffi.CFunction;
import dev.verbena.lab.HeaderCheck;
import dev.verbena.mlx5.binding.Mlx5Constants;
import dev.verbena.mlx5.binding.Mlx5Structs;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Calls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BindingTest {
    /// What Linux 6.1's header leaves reserved. Later headers have some, and [UcxTest] covers those that we set.
    private static final Set<String> NEWER = Set.of(
            "cmd_hca_cap.log_dma_mmo_max_size",
            "cmd_hca_cap.mkc_order_write_after_write_ro_only",
            "cmd_hca_cap.dma_mmo_qp",
            "cmd_hca_cap_2.cross_vhca_object_to_object_supported",
            "cmd_hca_cap_2.allowed_object_for_other_vhca_access",
            "cqc.dbr_umem_id",
            "create_cq_in.cq_umem_offset",
            "create_cq_in.cq_umem_id",
            "qpc.dbr_umem_id",
            "create_qp_in.wq_umem_offset",
            "create_qp_in.wq_umem_id",
            "init2init_qp_in.qpc_ext",
            "init2init_qp_in.opt_param_mask_95_32",
            "init2init_qp_in.qpc_data_ext",
            "qpc_ext.mmo",
            "wq.dbr_umem_id",
            "wq.wq_umem_id",
            "wq.wq_umem_offset",
            "klm",
            "allow_other_vhca_access_in",
            "create_alias_obj_in",
            "alias_context",
            "MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS");

    static List<Path> kernelHeaders() throws IOException {
        try (Stream<Path> trees = Files.list(Path.of("/usr/src"))) {
            return trees.map(tree -> tree.resolve("include/linux/mlx5/mlx5_ifc.h"))
                    .filter(Files::exists)
                    .toList();
        }
    }

    /// Returns every declared field, as `struct.member`.
    static Map<String, MailboxField> declaredFields() {
        Map<String, MailboxField> fields = new TreeMap<>();
        for (Class<?> struct : Ifc.class.getClasses()) {
            for (java.lang.reflect.Field member : struct.getFields()) {
                if (valueOf(member) instanceof MailboxField field) {
                    fields.put(struct.getSimpleName() + "." + member.getName().replace('$', '.'), field);
                }
            }
        }
        return fields;
    }

    private static Object valueOf(java.lang.reflect.Field constant) {
        try {
            return constant.get(null);
        } catch (IllegalAccessException e) {
            throw new LinkageError(constant + " cannot be read", e);
        }
    }

    @Test
    void libmlx5MatchesItsHeader(@TempDir Path folder) throws IOException {
        var check =
                new HeaderCheck("infiniband/mlx5dv.h").bindings(Mlx5dv.class, Mlx5Constants.class, Mlx5Structs.class);

        assertThat(check.refuted(folder)).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("kernelHeaders")
    void mailboxesMatchTheKernelsHeader(Path header, @TempDir Path folder) throws IOException {
        String text = Files.readString(header);
        HeaderCheck check = new HeaderCheck()
                .declare("typedef uint8_t u8;\n#define BIT(n) (1UL << (n))\n#define BIT_ULL(n) (1ULL << (n))")
                .declare("#define DECLARE_FLEX_ARRAY(type, name) type name[0]\n#include \"" + header + '"');
        declaredFields().forEach((name, field) -> {
            String struct = name.substring(0, name.indexOf('.'));
            String member = name.substring(struct.length() + 1);
            String type = "struct mlx5_ifc_" + struct + "_bits";
            Matcher body = java.util.regex.Pattern.compile("(?s)\n" + type + " \\{.*?\n};")
                    .matcher(text);
            boolean present =
                    body.find() && body.group().matches("(?s).*\\b" + member.split("\\.", -1)[0] + "[\\[;].*");
            if (name.equals("mkc.log_page_size")) {
                // Later headers give it one more high bit.
                check.claim("offsetof(" + type + ", " + member + ") + sizeof(((" + type + " *) 0)->" + member + ") == "
                        + (field.offset() + field.width()));
            } else if (present || !(NEWER.contains(name) || NEWER.contains(struct))) {
                check.claim("offsetof(" + type + ", " + member + ") == " + field.offset());
                check.claim("sizeof(((" + type + " *) 0)->" + member + ") == " + field.width());
            }
        });
        for (java.lang.reflect.Field constant : Ifc.class.getFields()) {
            // The types of capability are in another header, which does not compile outside the kernel.
            if (!NEWER.contains(constant.getName()) && !constant.getName().startsWith("MLX5_CAP_")) {
                check.claim(constant.getName() + " == " + valueOf(constant));
            }
        }

        assertThat(check.refuted(folder)).isEmpty();
    }

    @Test
    void aFunctionOfANewerLibmlx5TurnsOffOnlyItself() {
        CFunction newer = Mlx5dv.library()
                .function("int mlx5dv_get_data_direct_sysfs_path(struct ibv_context *, char *, size_t)");
        assumeFalse(newer.exists(), "this libmlx5 has it");

        assertThat(catchThrowableOfType(VerbsException.class, () -> Calls.run(newer, 0, 0, 0)))
                .hasMessageContaining("libmlx5.so.1 has no function mlx5dv_get_data_direct_sysfs_path")
                .matches(VerbsException::isNotSupported);
        assertThat(Mlx5.isAvailable()).isTrue();
    }
}
