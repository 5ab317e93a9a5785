/* The stand-in's allocations, mappings of other processes, and pinned host memory. */

enum { PAGE = 4096, GPU_PAGE = 64 << 10, SKEW = 512, MAPPING = 2 << 20, MOST_MAPPINGS = 64, MOST_POISONED = 1 << 20 };
#define TOTAL_MEMORY (16ULL << 30)

enum kind { PLAIN = 1, MANAGED, RESERVED, IMPORTED, PINNED };

/*
 * `size` bytes at `start`, in whole pages from `first`. Their bytes are at the same offset from `bytes`.
 * Pinned memory has addresses of its own for streams, as on systems where the two differ.
 */
static struct allocation {
  struct allocation *next;
  enum kind kind;
  struct context *context;
  int gpu, memfd, opened;
  bool mapped_for_streams;
  pointer start, first;
  size_t size, whole;
  char *reserved, *bytes;
  ino_t inode;
  uint64_t mappings; /* of reserved addresses: which units of MAPPING bytes are mapped, each by itself */
} *allocations;

typedef struct {
  int process, memfd, gpu;
  ino_t inode;
  size_t skew, size;
  char rest[24];
} ipc_handle;
_Static_assert(sizeof(ipc_handle) == 64, "the size of CUipcMemHandle");

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

static struct allocation *find(pointer address) {
  for (struct allocation *a = allocations; a; a = a->next)
    if (address - a->start < a->size)
      return a->kind != RESERVED || a->mappings >> (address - a->start) / MAPPING & 1 ? a : NULL;
  return NULL;
}

static struct allocation *find_pinned(pointer host) {
  for (struct allocation *a = allocations; a; a = a->next)
    if (a->kind == PINNED && host - ((pointer)a->bytes + a->start - a->first) < a->size) return a;
  return NULL;
}

static pointer start_of_part(struct allocation *a, pointer address) {
  return a->kind == RESERVED ? a->start + (address - a->start) / MAPPING * MAPPING : a->start;
}

static size_t size_of_part(struct allocation *a) { return a->kind == RESERVED ? MAPPING : a->size; }

/* Returns null unless the range lies in one allocation or mapping. */
static char *bytes_at(pointer address, size_t length) {
  struct allocation *a = find(address);
  return a && length <= start_of_part(a, address) + size_of_part(a) - address ? a->bytes + (address - a->first) : NULL;
}

static void offer_as_peer_memory(struct allocation *a, void *bytes) {
  void (*peer_memory)(void *, void *, size_t) = dlsym(RTLD_DEFAULT, "mlx5sim_peer_memory");
  if (peer_memory && a->gpu == 1 && (a->kind == PLAIN || a->kind == RESERVED))
    peer_memory((void *)a->first, bytes, a->whole);
}

/* Takes addresses, and maps a descriptor's bytes unless it is negative. */
static struct allocation *add(enum kind kind, size_t skew, size_t size, int memfd) {
  struct allocation *a = malloc(sizeof *a);
  struct stat status = {0};
  fstat(memfd, &status);
  *a = (struct allocation){.next = allocations, .kind = kind, .context = current, .gpu = current->gpu, .memfd = memfd,
                           .size = size, .whole = round_up(skew + size, GPU_PAGE), .inode = status.st_ino};
  a->reserved = mmap(NULL, a->whole + 2 * GPU_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  a->first = round_up((pointer)a->reserved, GPU_PAGE);
  a->start = a->first + skew;
  if (memfd >= 0) a->bytes = mmap(NULL, a->whole, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
  objects++;
  return allocations = a;
}

/* Like the real calls, this waits for all the context's streams. */
static int discard(struct allocation *a) {
  await_context(current);
  struct allocation **link = &allocations;
  while (*link != a) link = &(*link)->next;
  *link = a->next;
  offer_as_peer_memory(a, NULL);
  if (a->kind != PINNED) {
    early_frees += a->kind == PLAIN && flock(a->memfd, LOCK_EX | LOCK_NB);
    munmap(a->bytes, a->whole);
    close(a->memfd);
  }
  munmap(a->reserved, a->whole + 2 * GPU_PAGE);
  free(a);
  objects--;
  return OK;
}

static int allocate(enum kind kind, pointer *address, size_t size) {
  if (!size) return INVALID_VALUE;
  size_t skew = kind == RESERVED ? 0 : SKEW;
  int memfd = size > TOTAL_MEMORY ? -1 : memfd_create("gpu", MFD_CLOEXEC);
  if (memfd < 0 || ftruncate(memfd, round_up(skew + size, GPU_PAGE))) return OUT_OF_MEMORY;
  struct allocation *a = add(kind, skew, size, memfd);
  memset(a->bytes, 0x5a, a->whole < MOST_POISONED ? a->whole : MOST_POISONED);
  offer_as_peer_memory(a, a->bytes);
  *address = a->start;
  return OK;
}

int cuMemAlloc_v2(pointer *address, size_t size) {
  IN_CONTEXT;
  return allocate(PLAIN, address, size);
}

int cuMemAllocManaged(pointer *address, size_t size, unsigned flags) {
  IN_CONTEXT;
  return flags == 1 ? allocate(MANAGED, address, size) : INVALID_VALUE;
}

int cuMemFree_v2(pointer address) {
  IN_CONTEXT;
  struct allocation *a = find(address);
  return a && a->start == address && (a->kind == PLAIN || a->kind == MANAGED) ? discard(a) : INVALID_VALUE;
}

/* The virtual memory API, for mappings of MAPPING bytes. */

static struct allocation *reservation(pointer address) {
  struct allocation *a = allocations;
  while (a && (a->kind != RESERVED || address - a->start >= a->size)) a = a->next;
  return a;
}

int cuMemAddressReserve(pointer *address, size_t size, size_t alignment, pointer wanted, pointer flags) {
  IN_CONTEXT;
  if (size % MAPPING || size / MAPPING > MOST_MAPPINGS || alignment || wanted || flags) return INVALID_VALUE;
  return allocate(RESERVED, address, size);
}

int cuMemCreate(pointer *handle, size_t size, const void *properties, pointer flags) {
  *handle = 1;
  return size == MAPPING && properties && !flags ? OK : INVALID_VALUE;
}

int cuMemRelease(pointer handle) { return handle == 1 ? OK : INVALID_VALUE; }

int cuMemMap(pointer address, size_t size, size_t offset, pointer handle, pointer flags) {
  STARTED;
  struct allocation *a = reservation(address);
  if (!a || size != MAPPING || offset || handle != 1 || flags) return INVALID_VALUE;
  a->mappings |= 1ULL << (address - a->start) / MAPPING;
  return OK;
}

int cuMemSetAccess(pointer address, size_t size, const void *access, size_t count) {
  STARTED;
  return find(address) && find(address + size - 1) && access && count ? OK : INVALID_VALUE;
}

int cuMemUnmap(pointer address, size_t size) {
  STARTED;
  struct allocation *a = reservation(address);
  if (!a || size != MAPPING) return INVALID_VALUE;
  a->mappings &= ~(1ULL << (address - a->start) / MAPPING);
  return OK;
}

int cuMemAddressFree(pointer address, size_t size) {
  IN_CONTEXT;
  struct allocation *a = reservation(address);
  return a && a->size == size && !a->mappings ? discard(a) : INVALID_VALUE;
}

int cuMemGetAddressRange_v2(pointer *start, size_t *size, pointer address) {
  IN_CONTEXT;
  struct allocation *a = find(address);
  if (!a) return NOT_FOUND;
  *start = start_of_part(a, address);
  *size = size_of_part(a);
  return OK;
}

/* An address that is not CUDA's gets default values, and no error. */
int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, pointer address) {
  enum { CONTEXT = 1, MEMORY_TYPE, IS_MANAGED = 8, ORDINAL, HAS_IPC };
  STARTED;
  struct allocation *a = find(address) ?: find_pinned(address);
  for (unsigned i = 0; i < count; i++) switch (attributes[i]) {
      case CONTEXT: *(void **)values[i] = a && a->kind != RESERVED ? a->context : NULL; break;
      case MEMORY_TYPE: *(int *)values[i] = !a ? 0 : a->kind == PINNED ? 1 : 2; break;
      case IS_MANAGED: *(int *)values[i] = a && a->kind == MANAGED; break;
      case ORDINAL: *(int *)values[i] = a ? a->gpu : -2; break;
      case HAS_IPC: *(bool *)values[i] = a && a->kind == PLAIN; break;
      default: return INVALID_VALUE;
    }
  return OK;
}

int cuPointerSetAttribute(const int *value, int attribute, pointer address) {
  enum { SYNC_MEMOPS = 6 };
  IN_CONTEXT;
  struct allocation *a = find(address);
  return !a || attribute != SYNC_MEMOPS || !value ? INVALID_VALUE : a->kind == RESERVED ? NOT_SUPPORTED : OK;
}

static int reopen(int process, int descriptor) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", process, descriptor);
  return open(path, O_RDWR | O_CLOEXEC);
}

/* The number that /proc knows this process by, which is another inside some containers. */
static int own_process(void) {
  char name[16] = {0};
  return readlink("/proc/self", name, sizeof name - 1) > 0 ? atoi(name) : getpid();
}

/* To the model, a dmabuf starts at its descriptor's position. */
int cuMemGetHandleForAddressRange(int *descriptor, pointer address, size_t length, int type, pointer flags) {
  IN_CONTEXT;
  struct allocation *a = find(address) ?: find(address + PAGE - 1) ?: find(address + SKEW);
  if (!a || address % PAGE || length % PAGE || type != 1 || flags) return INVALID_VALUE;
  if (address + length > round_up(a->start + a->size, PAGE)) return INVALID_VALUE;
  if (a->gpu != 0 || (a->kind != PLAIN && a->kind != RESERVED)) return NOT_SUPPORTED;
  *descriptor = reopen(own_process(), a->memfd);
  return lseek(*descriptor, address - a->first, SEEK_SET) < 0 ? OUT_OF_MEMORY : OK;
}

int cuIpcGetMemHandle(ipc_handle *handle, pointer address) {
  IN_CONTEXT;
  struct allocation *a = find(address);
  if (!a || a->kind != PLAIN || a->start != address) return INVALID_VALUE;
  memset(handle, 0, sizeof *handle);
  handle->process = own_process();
  handle->memfd = a->memfd;
  handle->gpu = a->gpu;
  handle->inode = a->inode;
  handle->skew = a->start - a->first;
  handle->size = a->size;
  return OK;
}

int cuIpcOpenMemHandle_v2(pointer *address, ipc_handle handle, unsigned flags) {
  IN_CONTEXT;
  if (flags != 1) return INVALID_VALUE;
  if (handle.process == own_process()) return INVALID_CONTEXT;
  if (handle.gpu != current->gpu && (handle.gpu == 2 || current->gpu == 2)) return PEER_ACCESS_UNSUPPORTED;
  struct allocation *a = allocations;
  while (a && (a->kind != IMPORTED || a->inode != handle.inode || a->gpu != current->gpu)) a = a->next;
  if (a && a->context != current) return INVALID_CONTEXT;
  if (!a) {
    struct stat status;
    int memfd = reopen(handle.process, handle.memfd);
    if (memfd < 0) return INVALID_HANDLE;
    if (fstat(memfd, &status) || status.st_ino != handle.inode || flock(memfd, LOCK_SH | LOCK_NB) ||
        (size_t)status.st_size != round_up(handle.skew + handle.size, GPU_PAGE)) {
      close(memfd);
      return INVALID_HANDLE;
    }
    a = add(IMPORTED, handle.skew, handle.size, memfd);
  }
  a->opened++;
  *address = a->start;
  return OK;
}

int cuIpcCloseMemHandle(pointer address) {
  IN_CONTEXT;
  struct allocation *a = find(address);
  if (!a || a->kind != IMPORTED || a->start != address || a->context != current) return INVALID_VALUE;
  return --a->opened ? OK : discard(a);
}

int cuMemHostRegister_v2(void *host, size_t size, unsigned flags) {
  enum { DEVICE_MAP = 2, IO_MEMORY = 4 };
  IN_CONTEXT;
  if (!host || !size || flags > 15 || find((pointer)host)) return INVALID_VALUE;
  if (flags & IO_MEMORY && current->gpu == 1) return NOT_PERMITTED;
  for (struct allocation *a = allocations; a; a = a->next) {
    char *from = a->bytes + (a->start - a->first);
    if (a->kind == PINNED && from < (char *)host + size && (char *)host < from + a->size)
      return HOST_MEMORY_ALREADY_REGISTERED;
  }
  struct allocation *a = add(PINNED, (pointer)host % PAGE, size, -1);
  a->bytes = (char *)host - (pointer)host % PAGE;
  a->mapped_for_streams = flags & DEVICE_MAP;
  return OK;
}

int cuMemHostGetDevicePointer_v2(pointer *address, void *host, unsigned flags) {
  IN_CONTEXT;
  struct allocation *a = find_pinned((pointer)host);
  if (!a || !a->mapped_for_streams || flags) return INVALID_VALUE;
  *address = a->first + ((char *)host - a->bytes);
  return OK;
}

int cuMemHostUnregister(void *host) {
  IN_CONTEXT;
  struct allocation *a = find_pinned((pointer)host);
  return !a ? HOST_MEMORY_NOT_REGISTERED : a->bytes + (a->start - a->first) != host ? INVALID_VALUE : discard(a);
}
