/* Control of the model by tests and benchmarks in the same process. Find these with dlsym(RTLD_DEFAULT). */
#ifndef MLX5SIM_H
#define MLX5SIM_H

#include <stddef.h>

/* Live objects of this process, contexts included. UARs do not count: libmlx5 pools them until it closes. */
int mlx5sim_objects(void);

/*
 * Bytes that a kernel would pin for this process: its regions and umems, and the rings of its verbs queues, each in
 * whole pages. Doorbell records, which share a few pages, are left out.
 */
size_t mlx5sim_pinned_bytes(void);

/* Parks or resumes this process's engine thread. Pausing returns once the thread is parked. */
void mlx5sim_pause(int paused);

/* Does the engine's pending work in the calling thread until none is left. Works while paused. */
void mlx5sim_step(void);

/*
 * Refuses the nth following creating or modifying call once; 1 is the next and 0 disarms. A firmware
 * command fails with EREMOTEIO and this status and syndrome, any other call with ENOMEM.
 */
void mlx5sim_refuse(int nth, int status, int syndrome);
int mlx5sim_refusal_pending(void);

/* Completes the nth following send WQE with this error syndrome and moves its QP to error. 0 disarms. */
void mlx5sim_fail_wqe(int nth, int syndrome);

/* Takes every port down or up, for all processes that share the state file, and raises the port event. */
void mlx5sim_set_port(int active);

/* The same for the port of one device. */
void mlx5sim_set_port_of(unsigned device, int active);

/* Raises the fatal event in every open context of one device. Its queues go on working. */
void mlx5sim_fail_device(unsigned device);

/* Raises the error event of every CQ of one device, and no event of any QP. */
void mlx5sim_fail_completion_queues(unsigned device);

/* Raises the fatal event of every QP of one device. They go on working. */
void mlx5sim_fail_queue_pairs(unsigned device);

/* Replaces this process's MLX5SIM_WITH. */
void mlx5sim_set_quirks(const char *names);

/* Backs later registrations inside the device range with other memory. A null backing withdraws the range. */
void mlx5sim_peer_memory(void *device_address, void *backing, size_t length);

#endif
