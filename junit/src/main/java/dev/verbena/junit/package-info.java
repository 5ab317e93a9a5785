/// Tests for RDMA programs, without RDMA hardware. Put [OnModel] or [InGuest] on a test class.
@NullMarked
package dev.verbena.junit;

import org.jspecify.annotations.NullMarked;
