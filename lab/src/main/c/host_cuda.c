/*
 * A libcuda with no GPU, for the ConnectX model. Its addresses fault when the CPU touches them, as a GPU's
 * do, and their bytes are in a memfd. GPU 0 exports dmabufs; GPU 1 has only peer memory.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OK, INVALID_VALUE, OUT_OF_MEMORY, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801 };
enum { GPUS = 2, MOST_ALLOCATIONS = 64, PAGE = 64 << 10, SKEW = 512, DMA_BUF_SUPPORTED = 124, SYNC_MEMOPS = 6 };

typedef unsigned long long pointer;

/* An allocation begins SKEW bytes into a page. Only its whole pages, from `start`, have bytes. */
static struct allocation {
  char *reserved, *start, *bytes;
  size_t size;
  int memfd, gpu, synchronous;
} allocations[MOST_ALLOCATIONS];

static int retained[GPUS];
static __thread int *current;

static void back(struct allocation *a, void *bytes) {
  void (*peer_memory)(void *, void *, size_t) = dlsym(RTLD_DEFAULT, "mlx5sim_peer_memory");
  peer_memory(a->start, bytes, a->size);
}

static struct allocation *find(pointer address, size_t length) {
  for (struct allocation *a = allocations; current && a < allocations + MOST_ALLOCATIONS; a++)
    if (a->size && address >= (pointer)a->start && address + length <= (pointer)a->start + a->size) return a;
  return NULL;
}

static char *bytes_at(pointer address, size_t length) {
  struct allocation *a = find(address, length);
  return a && a->synchronous ? a->bytes + (address - (pointer)a->start) : NULL;
}

/* For tests: how many allocations and context references are left. */
int host_cuda_live(void) {
  int live = retained[0] + retained[1];
  for (int i = 0; i < MOST_ALLOCATIONS; i++) live += allocations[i].size != 0;
  return live;
}

int cuInit(unsigned flags) { return flags ? INVALID_VALUE : OK; }

int cuGetErrorName(int error, const char **name) {
  *name = error == OUT_OF_MEMORY    ? "CUDA_ERROR_OUT_OF_MEMORY"
          : error == INVALID_DEVICE ? "CUDA_ERROR_INVALID_DEVICE"
                                    : "CUDA_ERROR_INVALID_VALUE";
  return OK;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return ordinal >= 0 && ordinal < GPUS ? OK : INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = device == 0;
  return attribute == DMA_BUF_SUPPORTED ? OK : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(int **context, int device) {
  ++*(*context = &retained[device]);
  return OK;
}

int cuDevicePrimaryCtxRelease_v2(int device) { return retained[device]-- > 0 ? OK : INVALID_CONTEXT; }

int cuCtxPushCurrent_v2(int *context) {
  if (current || !*context) return INVALID_CONTEXT;
  current = context;
  return OK;
}

int cuCtxPopCurrent_v2(int **context) {
  *context = current;
  current = NULL;
  return *context ? OK : INVALID_CONTEXT;
}

int cuCtxSynchronize(void) { return current ? OK : INVALID_CONTEXT; }

int cuMemAlloc_v2(pointer *address, size_t size) {
  struct allocation *a = allocations;
  if (!current) return INVALID_CONTEXT;
  while (a < allocations + MOST_ALLOCATIONS && a->size) a++;
  if (a == allocations + MOST_ALLOCATIONS || size > 1 << 30) return OUT_OF_MEMORY;
  if (size < 2 * PAGE) return INVALID_VALUE;
  *a = (struct allocation){.size = size - (PAGE - SKEW), .memfd = memfd_create("gpu", MFD_CLOEXEC), .gpu = current - retained};
  a->reserved = mmap(NULL, a->size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  a->start = (char *)(((uintptr_t)a->reserved + 2 * PAGE - 1) & -(uintptr_t)PAGE);
  if (ftruncate(a->memfd, a->size)) return OUT_OF_MEMORY;
  a->bytes = memset(mmap(NULL, a->size, PROT_READ | PROT_WRITE, MAP_SHARED, a->memfd, 0), 0x5a, a->size);
  if (a->gpu == 1) back(a, a->bytes);
  *address = (pointer)a->start - (PAGE - SKEW);
  return OK;
}

int cuMemFree_v2(pointer address) {
  struct allocation *a = find(address + (PAGE - SKEW), 1);
  if (!a) return INVALID_VALUE;
  if (a->gpu == 1) back(a, NULL);
  munmap(a->bytes, a->size);
  munmap(a->reserved, a->size + 2 * PAGE);
  close(a->memfd);
  a->size = 0;
  return OK;
}

int cuPointerSetAttribute(const int *value, int attribute, pointer address) {
  struct allocation *a = find(address + (PAGE - SKEW), 1);
  if (!a || attribute != SYNC_MEMOPS) return INVALID_VALUE;
  a->synchronous = *value;
  return OK;
}

int cuMemsetD8_v2(pointer address, unsigned char value, size_t length) {
  char *bytes = bytes_at(address, length);
  return bytes && memset(bytes, value, length) ? OK : INVALID_VALUE;
}

int cuMemcpyHtoD_v2(pointer address, const void *source, size_t length) {
  char *bytes = bytes_at(address, length);
  return bytes && memcpy(bytes, source, length) ? OK : INVALID_VALUE;
}

int cuMemcpyDtoH_v2(void *target, pointer address, size_t length) {
  char *bytes = bytes_at(address, length);
  return bytes && memcpy(target, bytes, length) ? OK : INVALID_VALUE;
}

int cuMemGetHandleForAddressRange(int *descriptor, pointer address, size_t length, int type, pointer flags) {
  struct allocation *a = find(address, length);
  if (!a || address != (pointer)a->start || length % 4096 || type != 1 || flags) return INVALID_VALUE;
  if (a->gpu != 0) return NOT_SUPPORTED;
  *descriptor = dup(a->memfd);
  return OK;
}
