package dev.verbena.spark.internal;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.TypeKind;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import org.apache.spark.network.BlockTransferService;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.storage.BlockManager;
import org.jspecify.annotations.Nullable;

/// Takes the place of a block manager's transfer service, and offers its fetches to a [Router].
///
/// Every other method must reach Spark's own service. Their signatures differ between Spark's releases, so a subclass
/// that forwards them is made from the Spark at hand.
abstract class FetchHook extends BlockTransferService {
    private static final ClassDesc HOOK = ClassDesc.of(FetchHook.class.getName());
    private static final ClassDesc SERVICE = ClassDesc.of(BlockTransferService.class.getName());

    final BlockTransferService spark;

    private final Router router;

    FetchHook(BlockTransferService spark, Router router) {
        this.spark = spark;
        this.router = router;
    }

    /// Call it before the first task. If it throws, nothing has changed.
    static void install(BlockManager manager, Router.State state) throws ReflectiveOperationException {
        BlockTransferService spark = manager.blockTransferService();
        if (!spark.equals(manager.blockStoreClient())) {
            throw new IllegalArgumentException("shuffle blocks do not come from executors");
        }
        List<Field> fields = List.of(
                field(BlockManager.class, "blockTransferService"), field(BlockManager.class, "blockStoreClient"));
        var conf =
                (TransportConf) field(BlockStoreClient.class, "transportConf").get(spark);
        BlockTransferService hook = around(spark, new Router(spark, conf, state));
        for (Field field : fields) {
            field.set(manager, hook);
        }
    }

    static BlockTransferService around(BlockTransferService spark, Router router) throws ReflectiveOperationException {
        var constructor = MethodTypeDesc.of(ConstantDescs.CD_void, SERVICE, ClassDesc.of(Router.class.getName()));
        byte[] subclass = ClassFile.of().build(HOOK.nested("Forwarding"), type -> {
            type.withSuperclass(HOOK)
                    .withMethodBody(
                            ConstantDescs.INIT_NAME,
                            constructor,
                            ClassFile.ACC_PUBLIC,
                            code -> code.aload(0)
                                    .aload(1)
                                    .aload(2)
                                    .invokespecial(HOOK, ConstantDescs.INIT_NAME, constructor)
                                    .return_());
            for (Method method : FetchHook.class.getMethods()) {
                Class<?> declaring = method.getDeclaringClass();
                if (declaring != Object.class
                        && declaring != FetchHook.class
                        && !Modifier.isStatic(method.getModifiers())) {
                    forward(type, method);
                }
            }
        });
        return (BlockTransferService) MethodHandles.lookup()
                .defineHiddenClass(subclass, true)
                .lookupClass()
                .getConstructor(BlockTransferService.class, Router.class)
                .newInstance(spark, router);
    }

    @Override
    public final void fetchBlocks(
            String host,
            int port,
            String executor,
            String[] blocks,
            BlockFetchingListener listener,
            @Nullable DownloadFileManager files) {
        if (!router.fetchShuffle(host, port, executor, List.of(blocks), listener, files)) {
            spark.fetchBlocks(host, port, executor, blocks, listener, files);
        }
    }

    @Override
    public final ManagedBuffer fetchBlockSync(
            String host, int port, String executor, String block, @Nullable DownloadFileManager files) {
        ManagedBuffer fetched = files == null ? router.fetchStored(host, executor, block) : null;
        return fetched != null ? fetched : spark.fetchBlockSync(host, port, executor, block, files);
    }

    private static void forward(ClassBuilder type, Method method) {
        MethodTypeDesc signature = MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .describeConstable()
                .orElseThrow();
        type.withMethodBody(method.getName(), signature, ClassFile.ACC_PUBLIC, code -> {
            code.aload(0).getfield(HOOK, "spark", SERVICE);
            for (int i = 0; i < signature.parameterCount(); i++) {
                code.loadLocal(TypeKind.from(signature.parameterType(i)), code.parameterSlot(i));
            }
            code.invokevirtual(SERVICE, method.getName(), signature).return_(TypeKind.from(signature.returnType()));
        });
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
