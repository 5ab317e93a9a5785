package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.FlowIfc.MLX5_FLOW_METER_COLOR_GREEN;

import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.FlowIfc.flow_meter_parameters;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.mlx5.binding.Steering.mlx5dv_dr_flow_meter_attr;
import dev.verbena.verbs.internal.Calls;

/// A single-rate, three-colour meter (RFC 2697). It writes 2 for green, 1 for yellow or 0 for red into a register,
/// for its table's rules to act on. Thread-safe. Closing it closes the rules that [name it][FlowAction#meter].
public final class FlowMeter extends Resource {
    /// What a meter lets through. The adapter keeps 8 significant bits of each number. Immutable.
    ///
    /// @param burstBytes how far green frames may run ahead of the rate
    /// @param excessBytes how much further yellow frames may
    public record Rates(long bytesPerSecond, long burstBytes, long excessBytes) {
        public Rates {
            Calls.inRange("a meter's rate", bytesPerSecond, 1, MOST_MANTISSA * RATE_UNIT);
            Calls.inRange("a meter's burst", burstBytes, 1, MOST_MANTISSA << MOST_EXPONENT);
            Calls.inRange("a meter's excess burst", excessBytes, 0, MOST_MANTISSA << MOST_EXPONENT);
        }
    }

    /// A rate is `mantissa * RATE_UNIT / 2^exponent`, and a size is `mantissa * 2^exponent`.
    private static final long RATE_UNIT = 1_000_000_000;

    private static final long MOST_MANTISSA = 255;
    private static final int MOST_EXPONENT = 31;

    // Bits of the firmware's modify_field_select. No installed header has them; DPDK's mlx5_prm.h does.
    private static final long ACTIVE = 1;
    private static final long BURST = 1 << 1;
    private static final long RATE = 1 << 2;
    private static final long EXCESS = 1 << 3;

    final FlowTable next;
    private final int register;
    private Rates rates;
    private boolean active = true;

    private FlowMeter(FlowTable next, long action, Rates rates, int register) {
        super(next.device, "flow meter", action, () -> Calls.run(Steering.mlx5dv_dr_action_destroy, action));
        this.next = next;
        this.rates = rates;
        this.register = register;
    }

    static FlowMeter open(FlowTable next, Rates rates, int register) {
        try (Scratch scratch = new Scratch()) {
            long action = Advised.create(
                    Steering.mlx5dv_dr_action_create_flow_meter,
                    "check that the adapter has meters, and lets them use this register",
                    attributes(scratch, next, rates, register, true));
            return new FlowMeter(next, action, rates, register);
        }
    }

    public synchronized void setRates(Rates wanted) {
        modify(wanted, active, RATE | BURST | EXCESS);
    }

    /// Turns the meter on or off. It starts on.
    public synchronized void setActive(boolean wanted) {
        modify(rates, wanted, ACTIVE);
    }

    private void modify(Rates newRates, boolean newActive, long fields) {
        lifetime.retain();
        try (Scratch scratch = new Scratch()) {
            long attributes = attributes(scratch, next, newRates, register, newActive);
            Calls.run(Steering.mlx5dv_dr_action_modify_flow_meter, handle, attributes, Long.reverseBytes(fields));
            rates = newRates;
            active = newActive;
        } finally {
            lifetime.release();
        }
    }

    private static long attributes(Scratch scratch, FlowTable next, Rates rates, int register, boolean active) {
        Mailbox parameters = Mailbox.of(flow_meter_parameters.SIZE)
                .set(flow_meter_parameters.valid, 1)
                // Spare green tokens fill the excess bucket.
                .set(flow_meter_parameters.bucket_overflow, 1)
                .set(flow_meter_parameters.start_color, MLX5_FLOW_METER_COLOR_GREEN);
        setRate(parameters, rates.bytesPerSecond());
        setSize(parameters, flow_meter_parameters.cbs_mantissa, flow_meter_parameters.cbs_exponent, rates.burstBytes());
        setSize(
                parameters,
                flow_meter_parameters.ebs_mantissa,
                flow_meter_parameters.ebs_exponent,
                rates.excessBytes());
        long attributes = scratch.allocate(mlx5dv_dr_flow_meter_attr.SIZE);
        mlx5dv_dr_flow_meter_attr.next_table.set(attributes, next.handle);
        mlx5dv_dr_flow_meter_attr.active.set(attributes, active ? 1 : 0);
        mlx5dv_dr_flow_meter_attr.reg_c_index.set(attributes, register);
        mlx5dv_dr_flow_meter_attr.flow_meter_parameter_sz.set(attributes, parameters.size());
        mlx5dv_dr_flow_meter_attr.flow_meter_parameter.set(attributes, scratch.bytes(parameters.toBytes()));
        return attributes;
    }

    /// Rounds to the nearest, with as many bits as fit.
    private static void setRate(Mailbox parameters, long bytesPerSecond) {
        double units = (double) bytesPerSecond / RATE_UNIT;
        int exponent = MOST_EXPONENT;
        while (Math.round(Math.scalb(units, exponent)) > MOST_MANTISSA) {
            exponent--;
        }
        parameters
                .set(flow_meter_parameters.cir_mantissa, Math.round(Math.scalb(units, exponent)))
                .set(flow_meter_parameters.cir_exponent, exponent);
    }

    /// Rounds up, so that a burst of the given size passes.
    private static void setSize(Mailbox parameters, MailboxField mantissa, MailboxField exponent, long bytes) {
        int shift = 0;
        while (Math.ceilDiv(bytes, 1L << shift) > MOST_MANTISSA) {
            shift++;
        }
        parameters.set(mantissa, Math.ceilDiv(bytes, 1L << shift)).set(exponent, shift);
    }
}
