package dev.verbena.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrintingTest {
    @Test
    void aQueuePairsAttributesShowTheirRightsAndTheirPath() {
        assertThat(QueuePairAttributes.to(QueuePair.State.INIT)
                        .access(MemoryAccess.REMOTE_READ)
                        .path(AddressPath.toLid(1, 40_000).withServiceLevel(3))
                        .mtu(1024))
                .hasToString(
                        "INIT with [access [REMOTE_READ], path AddressPath[localPort=1, lid=40000, serviceLevel=3],"
                                + " mtu 1024]");
        Gid gid = new Gid(1, 2);
        assertThat(AddressPath.toGid(2, 3, gid).withTrafficClass(200).toString())
                .endsWith("gid=" + gid + ", localGidIndex=3, hopLimit=64, trafficClass=200, flowLabel=0]");
    }

    @Test
    void aConnectionsParametersShowAllButThePrivateData() {
        assertThat(new ConnectionParameters()
                        .privateData(new byte[] {9, 9})
                        .reads(4, 5)
                        .retries(6))
                .hasToString("ConnectionParameters[privateData=2 bytes, incomingReads=4, outgoingReads=5, retries=6,"
                        + " notReadyRetries=7, ownQueuePair=none]");
    }
}
