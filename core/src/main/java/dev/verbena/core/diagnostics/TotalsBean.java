package dev.verbena.core.diagnostics;

import dev.verbena.Totals;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;

/// A fabric's totals as an MBean. It is dynamic, because transports and reasons appear as they are met.
final class TotalsBean implements DynamicMBean {
    private static final AtomicInteger IDS = new AtomicInteger();

    private final FabricTotals totals;

    private TotalsBean(FabricTotals totals) {
        this.totals = totals;
    }

    /// Does the slow part of the first [#register].
    static void startJmx() {
        var _ = ManagementFactory.getPlatformMBeanServer();
    }

    /// Registers a fabric's MBean, and returns what removes it.
    static Runnable register(FabricTotals totals) {
        while (true) {
            try {
                ObjectName name = new ObjectName("dev.verbena:type=Fabric,id=" + IDS.incrementAndGet());
                ManagementFactory.getPlatformMBeanServer().registerMBean(new TotalsBean(totals), name);
                return () -> unregister(name);
            } catch (InstanceAlreadyExistsException taken) {
                // Another copy of Verbena, such as the agent's, has that id.
            } catch (JMException impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    private static void unregister(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException gone) {
            // A container may remove an application's MBeans by itself.
        }
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException {
        Long value = totals.snapshot().byName().get(name);
        if (value == null) {
            throw new AttributeNotFoundException(name);
        }
        return value;
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        Map<String, Long> numbers = totals.snapshot().byName();
        return new AttributeList(Stream.of(names)
                .filter(numbers::containsKey)
                .map(name -> new Attribute(name, numbers.get(name)))
                .toList());
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        MBeanAttributeInfo[] attributes = totals.snapshot().byName().keySet().stream()
                .map(name -> new MBeanAttributeInfo(name, "long", name, true, false, false))
                .toArray(MBeanAttributeInfo[]::new);
        return new MBeanInfo(Totals.class.getName(), "A fabric's totals", attributes, null, null, null);
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException("the totals are read-only");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature) throws ReflectionException {
        throw new ReflectionException(new NoSuchMethodException(operation));
    }
}
