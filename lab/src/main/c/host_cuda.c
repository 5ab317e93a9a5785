/*
 * A libcuda with no GPU. It refuses what the driver's manual says the driver refuses, and runs with or without the
 * ConnectX model.
 *
 * A GPU's addresses fault when the CPU touches them, and their bytes are in a memfd, which IPC handles open. Each
 * stream is a thread that lags behind its caller. Calls that may wait for the whole context on a GPU always do here.
 *
 * GPU 0 exports dmabufs and can flush an adapter's writes. GPU 1 has only peer memory, and takes no page as a device's
 * registers. No adapter reaches GPU 2, whose streams have no NOR wait and whose memory no other GPU can map.
 *
 * HOST_CUDA_GPUS and HOST_CUDA_VERSION change how many GPUs there are, and the driver's version.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERRORS(X)                                                                                                    \
  X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(NO_DEVICE, 100) X(INVALID_DEVICE, 101)             \
  X(INVALID_CONTEXT, 201) X(PEER_ACCESS_UNSUPPORTED, 217) X(INVALID_HANDLE, 400) X(NOT_FOUND, 500) X(NOT_READY, 600) \
  X(ILLEGAL_ADDRESS, 700) X(HOST_MEMORY_ALREADY_REGISTERED, 712) X(HOST_MEMORY_NOT_REGISTERED, 713)                  \
  X(NOT_PERMITTED, 800) X(NOT_SUPPORTED, 801)
#define AS_CONSTANT(name, code) name = code,
#define AS_CASE(name, code) \
  case code: *text = "CUDA_ERROR_" #name; return OK;

enum { OK, ERRORS(AS_CONSTANT) };
enum { GPUS = 3, MOST_CONTEXTS = 16, DEEPEST = 8 };

typedef unsigned long long pointer;

/* The first GPUS are the primary ones. */
static struct context {
  int gpu, references;
  struct stream *legacy;
} contexts[MOST_CONTEXTS] = {{.gpu = 0}, {.gpu = 1}, {.gpu = 2}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static __thread struct context *stack[DEEPEST];
static __thread int depth;
static int gpus, ruined, objects, pageable_copies, early_frees;

static void unlock(int *unused) {
  (void)unused;
  pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&lock)
#define current (depth ? stack[depth - 1] : NULL)
#define STARTED \
  LOCKED;       \
  if (!gpus) return NOT_INITIALIZED
#define IN_CONTEXT \
  STARTED;         \
  if (!current || !current->references) return INVALID_CONTEXT
#define ON_DEVICE(device) \
  STARTED;                \
  if (device < 0 || device >= gpus) return INVALID_DEVICE

static void await_context(struct context *context);

#include "host_cuda/memory.h"
#include "host_cuda/streams.h"

/* For tests: how many allocations, mappings, pins, streams, events and references to contexts are left. */
int host_cuda_live(void) { return objects; }

/* How many copies have used host memory that was not pinned. */
int host_cuda_pageable_copies(void) { return pageable_copies; }

/* How many allocations were freed while another process had them open, which the manual leaves undefined. */
int host_cuda_early_frees(void) { return early_frees; }

/* For other stand-ins: where an adapter finds a range, given only its address. Null if it cannot. */
void *host_cuda_peer_memory(pointer address) {
  LOCKED;
  struct allocation *a = find(address);
  return a && a->gpu != 2 && (a->kind == PLAIN || a->kind == RESERVED) ? a->bytes + (address - a->first) : NULL;
}

/* Has all work on streams fail from now on, as after a kernel's fault. 0 undoes it. */
void host_cuda_ruin(int error) { ruined = error; }

static int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

int cuDriverGetVersion(int *version) {
  *version = setting("HOST_CUDA_VERSION", 13020);
  return OK;
}

int cuInit(unsigned flags) {
  if (flags) return INVALID_VALUE;
  gpus = setting("HOST_CUDA_GPUS", GPUS);
  return gpus ? OK : NO_DEVICE;
}

int cuGetErrorName(int error, const char **text) {
  switch (error) { ERRORS(AS_CASE) }
  *text = NULL;
  return INVALID_VALUE;
}

int cuDeviceGetCount(int *count) {
  STARTED;
  *count = gpus;
  return OK;
}

int cuDeviceGet(int *device, int ordinal) {
  ON_DEVICE(ordinal);
  *device = ordinal;
  return OK;
}

int cuDeviceGetName(char *name, int length, int device) {
  ON_DEVICE(device);
  snprintf(name, length, "Stand-in %d", device);
  return OK;
}

int cuDeviceGetPCIBusId(char *name, int length, int device) {
  ON_DEVICE(device);
  snprintf(name, length, "0000:%02X:00.0", 0xEA + device);
  return OK;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
  ON_DEVICE(device);
  *bytes = TOTAL_MEMORY;
  return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { CAN_FLUSH = 98, GPU_DIRECT = 116, HAS_64_BITS = 122, HAS_NOR = 123, DMA_BUF = 124 };
  ON_DEVICE(device);
  switch (attribute) {
    case CAN_FLUSH:
    case DMA_BUF: *value = device == 0; return OK;
    case GPU_DIRECT:
    case HAS_NOR: *value = device != 2; return OK;
    case HAS_64_BITS: *value = 1; return OK;
    default: return INVALID_VALUE;
  }
}

static int retain(struct context *context, struct context **result) {
  *result = context;
  context->references++;
  objects++;
  return OK;
}

static int release(struct context *context) {
  if (!context->references) return INVALID_CONTEXT;
  objects--;
  if (!--context->references && context->legacy) {
    context->legacy->destroyed = true;
    pthread_cond_signal(&context->legacy->work);
    context->legacy = NULL;
  }
  return OK;
}

int cuDevicePrimaryCtxRetain(struct context **context, int device) {
  ON_DEVICE(device);
  return retain(&contexts[device], context);
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  ON_DEVICE(device);
  return release(&contexts[device]);
}

int cuCtxCreate_v2(struct context **context, unsigned flags, int device) {
  ON_DEVICE(device);
  for (struct context *c = contexts + GPUS; !flags && depth < DEEPEST && c < contexts + MOST_CONTEXTS; c++)
    if (!c->references) {
      c->gpu = device;
      return retain(stack[depth++] = c, context);
    }
  return INVALID_VALUE;
}

int cuCtxDestroy_v2(struct context *context) {
  STARTED;
  depth -= current == context;
  return context < contexts + GPUS ? INVALID_CONTEXT : release(context);
}

int cuCtxPushCurrent_v2(struct context *context) {
  STARTED;
  if (context < contexts || context >= contexts + MOST_CONTEXTS || !context->references || depth == DEEPEST)
    return INVALID_CONTEXT;
  stack[depth++] = context;
  return OK;
}

int cuCtxPopCurrent_v2(struct context **context) {
  if (!depth) return INVALID_CONTEXT;
  *context = stack[--depth];
  return OK;
}

int cuCtxGetCurrent(struct context **context) {
  *context = current;
  return OK;
}

int cuCtxGetDevice(int *device) {
  IN_CONTEXT;
  *device = current->gpu;
  return OK;
}
