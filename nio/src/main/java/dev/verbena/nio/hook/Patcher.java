package dev.verbena.nio.hook;

import static java.lang.constant.ConstantDescs.BSM_INVOKE;
import static java.lang.constant.ConstantDescs.CD_MethodHandle;
import static java.util.Objects.requireNonNull;

import dev.verbena.nio.jdk.Call;
import dev.verbena.nio.jdk.Jdk;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Makes the JDK's channels and selector call [Hooks] in place of the kernel.
///
/// The locks, states, adaptors and exceptions thus stay the JDK's own. The JDK cannot see our classes, so the
/// calls go through a class that is made in its package and holds a method handle for each.
public final class Patcher implements ClassFileTransformer {
    private static final ClassDesc STUBS = ClassDesc.of("sun.nio.ch.VerbenaHooks");
    private static final String SOCKET = "SocketChannelImpl";
    private static final String SERVER = "ServerSocketChannelImpl";
    private static final String SELECTOR = "EPollSelectorImpl";
    private static final String CLOSING = "implCloseSelectableChannel";

    /// One use of a hook: in place of a call, or else at the start or the end of a method.
    private record Patch(
            String target, String hook, @Nullable Call call, String method, boolean atStart) {
        static Patch replacing(String target, Call call, String hook) {
            return new Patch(Call.PACKAGE + target, hook, call, "", false);
        }

        static Patch before(String target, String method, String hook) {
            return new Patch(Call.PACKAGE + target, hook, null, method, true);
        }

        static Patch after(String target, String method, String hook) {
            return new Patch(Call.PACKAGE + target, hook, null, method, false);
        }

        boolean replaces(InvokeInstruction invoke) {
            return call != null
                    && invoke.name().equalsString(call.method)
                    && invoke.owner().name().equalsString(call.owner)
                    && invoke.type().equalsString(call.descriptor);
        }
    }

    private static final List<Patch> PATCHES = List.of(
            Patch.after(SOCKET, "<init>", "opened"),
            Patch.replacing(SOCKET, Call.READ, "read"),
            Patch.replacing(SOCKET, Call.READ_MANY, "readMany"),
            Patch.replacing(SOCKET, Call.READ_RAW, "readRaw"),
            Patch.replacing(SOCKET, Call.WRITE, "write"),
            Patch.replacing(SOCKET, Call.WRITE_MANY, "writeMany"),
            Patch.replacing(SOCKET, Call.WRITE_RAW, "writeRaw"),
            Patch.replacing(SOCKET, Call.AVAILABLE, "available"),
            Patch.replacing(SOCKET, Call.SEND_URGENT, "sendUrgent"),
            Patch.replacing(SOCKET, Call.PARK, "park"),
            Patch.replacing(SOCKET, Call.PARK_TIMED, "parkTimed"),
            Patch.replacing(SOCKET, Call.SHUTDOWN, "shutdown"),
            Patch.before(SOCKET, CLOSING, "closing"),
            Patch.replacing(SOCKET, Call.CLOSE, "close"),
            Patch.replacing("FileChannelImpl", Call.TRANSFER, "transferTo"),
            Patch.after(SERVER, "bind", "listening"),
            Patch.before(SERVER, CLOSING, "listenerClosing"),
            Patch.before("DatagramChannelImpl", "bind", "bindingDatagram"),
            Patch.replacing(SELECTOR, Call.EPOLL_CONTROL, "epollControl"),
            Patch.replacing(SELECTOR, Call.EPOLL_WAIT, "epollWait"),
            Patch.replacing(SELECTOR, Call.PARK_ON_EPOLL, "parkOnEpoll"),
            Patch.replacing(SELECTOR, Call.CLOSE_EPOLL, "closeEpoll"));

    /// By hook, each with the type of its stub.
    private final Map<String, MethodHandle> handles = new HashMap<>();

    private final Set<String> targets = new HashSet<>();
    private final Set<String> applied = ConcurrentHashMap.newKeySet();

    private Patcher() throws IllegalAccessException {
        for (Method method : Hooks.class.getDeclaredMethods()) {
            handles.put(method.getName(), MethodHandles.lookup().unreflect(method));
        }
        for (Patch patch : PATCHES) {
            targets.add(patch.target);
            if (patch.call != null) {
                MethodType site = MethodType.fromMethodDescriptorString(patch.call.asStatic(), null);
                MethodHandle hook = handle(patch);
                int taken = hook.type().parameterCount();
                handles.put(
                        patch.hook,
                        MethodHandles.dropArguments(
                                        hook, taken, site.parameterList().subList(taken, site.parameterCount()))
                                .asType(site));
            }
        }
    }

    /// Applies every patch, or throws and applies none.
    public static void install(Instrumentation instrumentation)
            throws ReflectiveOperationException, UnmodifiableClassException {
        Patcher patcher = new Patcher();
        List<Class<?>> classes = new ArrayList<>();
        for (String target : patcher.targets) {
            classes.add(Class.forName(target.replace('/', '.'), false, null));
        }
        patcher.defineStubs();
        instrumentation.addTransformer(patcher, true);
        instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
        if (patcher.applied.size() < PATCHES.size()) {
            instrumentation.removeTransformer(patcher);
            instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
            throw new IllegalArgumentException(
                    "this JDK's channels are not those that it knows; it found only " + new TreeSet<>(patcher.applied));
        }
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        if (loader != null || !targets.contains(name)) {
            return null;
        }
        List<Patch> patches =
                PATCHES.stream().filter(patch -> patch.target.equals(name)).toList();
        Set<String> found = new HashSet<>();
        byte[] patched = ClassFile.of().transformClass(ClassFile.of().parse(bytes), (type, element) -> {
            if (element instanceof MethodModel method && concerns(method, patches)) {
                type.transformMethod(method, MethodTransform.transformingCode(new Edit(method, patches, found)));
            } else {
                type.with(element);
            }
        });
        applied.addAll(found);
        return patched;
    }

    private static boolean concerns(MethodModel method, List<Patch> patches) {
        for (CodeElement element : method.code().map(code -> code.elementList()).orElse(List.of())) {
            for (Patch patch : patches) {
                if (element instanceof InvokeInstruction invoke
                        ? patch.replaces(invoke)
                        : element instanceof ReturnInstruction && isAround(method, patch)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean isAround(MethodModel method, Patch patch) {
        return method.methodName().equalsString(patch.method)
                && (method.flags().flagsMask() & ClassFile.ACC_BRIDGE) == 0;
    }

    /// Rewrites one method.
    private final class Edit implements CodeTransform {
        private final MethodModel method;
        private final List<Patch> patches;
        private final Set<String> found;

        Edit(MethodModel method, List<Patch> patches, Set<String> found) {
            this.method = method;
            this.patches = patches;
            this.found = found;
        }

        @Override
        public void atStart(CodeBuilder code) {
            observe(code, true);
        }

        @Override
        public void accept(CodeBuilder code, CodeElement element) {
            if (element instanceof ReturnInstruction) {
                observe(code, false);
            }
            for (Patch patch : patches) {
                if (element instanceof InvokeInstruction invoke && patch.replaces(invoke)) {
                    call(code, patch);
                    return;
                }
            }
            code.with(element);
        }

        /// The hook gets the channel, and as many of the method's arguments as it takes.
        private void observe(CodeBuilder code, boolean atStart) {
            for (Patch patch : patches) {
                if (patch.atStart == atStart && isAround(method, patch)) {
                    load(code, typeOf(patch));
                    call(code, patch);
                }
            }
        }

        private void call(CodeBuilder code, Patch patch) {
            code.invokestatic(STUBS, patch.hook, typeOf(patch));
            found.add(patch.hook);
        }
    }

    /// Each stub loads its handle as a dynamic constant, so that the JIT can inline the hook.
    private void defineStubs() throws ReflectiveOperationException {
        Class<?> stubs = Jdk.INSIDE.defineClass(ClassFile.of().build(STUBS, type -> {
            for (Patch patch : PATCHES) {
                MethodTypeDesc signature = typeOf(patch);
                type.withField(patch.hook, CD_MethodHandle, ClassFile.ACC_STATIC);
                type.withMethodBody(patch.hook, signature, ClassFile.ACC_STATIC, code -> {
                    code.ldc(DynamicConstantDesc.ofNamed(
                            BSM_INVOKE,
                            patch.hook,
                            CD_MethodHandle,
                            MethodHandleDesc.ofField(
                                    DirectMethodHandleDesc.Kind.STATIC_GETTER, STUBS, patch.hook, CD_MethodHandle)));
                    load(code, signature);
                    code.invokevirtual(CD_MethodHandle, "invokeExact", signature)
                            .return_(TypeKind.from(signature.returnType()));
                });
            }
        }));
        for (Patch patch : PATCHES) {
            Jdk.INSIDE
                    .findStaticVarHandle(stubs, patch.hook, MethodHandle.class)
                    .setVolatile(handle(patch));
        }
    }

    private static void load(CodeBuilder code, MethodTypeDesc signature) {
        int slot = 0;
        for (ClassDesc parameter : signature.parameterList()) {
            code.loadLocal(TypeKind.from(parameter), slot);
            slot += TypeKind.from(parameter).slotSize();
        }
    }

    private MethodHandle handle(Patch patch) {
        return requireNonNull(handles.get(patch.hook));
    }

    private MethodTypeDesc typeOf(Patch patch) {
        return handle(patch).type().describeConstable().orElseThrow();
    }
}
