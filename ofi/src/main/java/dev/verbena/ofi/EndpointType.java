package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_EP_MSG;
import static dev.verbena.ofi.binding.Constants.FI_EP_RDM;

/// The kinds of endpoint. Later releases may add more.
public enum EndpointType {
    /// Reliable and connected to one peer: a [MsgEndpoint].
    MSG(FI_EP_MSG),
    /// Reliable and unconnected: an [RdmEndpoint].
    RDM(FI_EP_RDM),
    /// A kind that this API can describe but not open, such as unreliable datagrams.
    UNKNOWN(-1);

    final int code;

    EndpointType(int code) {
        this.code = code;
    }
}
