/* The stand-in's streams and events. Each stream is a thread, which sleeps a little before it takes up new work. */

/* A stream holds only so much, and then its caller blocks. */
enum { STREAM_DEPTH = 1024, MOST_LAG_MICROS = 60 };
enum { WAIT_32 = 1, WRITE_32, WRITE_64 = 5, COPY = 100, FILL, FOLLOW };
enum { GEQ, EQ, AND, NOR, FLUSH = 1 << 30 };

struct step {
  int kind;
  unsigned condition;
  void *target;
  const void *source;
  uint64_t value, length;
};

/* Streams are never freed, since an event or another stream may still look at one's count. */
static struct stream {
  struct stream *next;
  struct context *context;
  pthread_cond_t work;
  bool destroyed, follows_legacy;
  uint64_t queued, done;
  struct step *steps;
} *streams;

struct event {
  struct context *context;
  struct stream *stream;
  uint64_t point;
};

typedef struct {
  int kind;
  pointer address;
  uint64_t value;
  unsigned flags;
  pointer alias, padding;
} memory_operation;

static bool is_met(const struct step *step) {
  uint32_t word = __atomic_load_n((uint32_t *)step->target, __ATOMIC_ACQUIRE), value = step->value;
  switch (step->condition) {
    case GEQ: return (int32_t)(word - value) >= 0;
    case EQ: return word == value;
    case AND: return word & value;
    default: return (word | value) != UINT32_MAX;
  }
}

static void perform(const struct step *step) {
  switch (step->kind) {
    case COPY: memmove(step->target, step->source, step->length); break;
    case FILL: memset(step->target, step->value, step->length); break;
    case WRITE_32: __atomic_store_n((uint32_t *)step->target, step->value, __ATOMIC_SEQ_CST); break;
    case WRITE_64: __atomic_store_n((uint64_t *)step->target, step->value, __ATOMIC_SEQ_CST); break;
    case WAIT_32:
      for (unsigned nap = 10; !is_met(step); nap += nap < 1000 ? 10 : 0) usleep(nap);
  }
}

static void await_point(struct stream *s, uint64_t point) {
  while (s && s->done < point) pthread_cond_wait(&progress, &lock);
}

static void *run_stream(void *argument) {
  struct stream *s = argument;
  unsigned seed = (uintptr_t)s;
  prctl(PR_SET_TIMERSLACK, 1000);
  LOCKED;
  for (bool rested = true; s->done < s->queued || !s->destroyed;) {
    if (s->done == s->queued) {
      pthread_cond_wait(&s->work, &lock);
      rested = true;
      continue;
    }
    struct step step = s->steps[s->done % STREAM_DEPTH];
    if (step.kind == FOLLOW) await_point(step.target, step.value);
    pthread_mutex_unlock(&lock);
    if (rested) usleep(rand_r(&seed) % MOST_LAG_MICROS);
    perform(&step);
    pthread_mutex_lock(&lock);
    rested = false;
    s->done++;
    pthread_cond_broadcast(&progress);
  }
  free(s->steps);
  return NULL;
}

static struct stream *start_stream(bool follows_legacy) {
  struct stream *s = malloc(sizeof *s);
  pthread_t thread;
  *s = (struct stream){.next = streams, .context = current, .work = PTHREAD_COND_INITIALIZER,
                       .follows_legacy = follows_legacy, .steps = calloc(STREAM_DEPTH, sizeof(struct step))};
  if (pthread_create(&thread, NULL, run_stream, s)) abort();
  pthread_detach(thread);
  return streams = s;
}

/* Returns null for a stream that is gone, or of another context. */
static struct stream *resolve(struct stream *handle) {
  if ((uintptr_t)handle <= 1) return current->legacy ?: (current->legacy = start_stream(false));
  struct stream *s = streams;
  while (s && s != handle) s = s->next;
  return s && !s->destroyed && s->context == current ? s : NULL;
}

#define ON_STREAM(s)         \
  IN_CONTEXT;                \
  if (ruined) return ruined; \
  if (!(s = resolve(s))) return INVALID_HANDLE

static void append(struct stream *s, struct step step) {
  while (s->queued - s->done == STREAM_DEPTH) pthread_cond_wait(&progress, &lock);
  s->steps[s->queued++ % STREAM_DEPTH] = step;
  pthread_cond_signal(&s->work);
}

static void follow(struct stream *s, struct stream *other, uint64_t point) {
  if (other && other->done < point) append(s, (struct step){.kind = FOLLOW, .target = other, .value = point});
}

/* The default stream and those that were not made non-blocking wait for each other. */
static int enqueue(struct stream *s, struct step step) {
  struct stream *legacy = s->context->legacy;
  if (s->follows_legacy && legacy) follow(s, legacy, legacy->queued);
  for (struct stream *other = streams; s == legacy && other; other = other->next)
    if (other->follows_legacy && other->context == s->context) follow(s, other, other->queued);
  append(s, step);
  return OK;
}

static void await_context(struct context *context) {
  for (struct stream *s = streams; s; s = s->next)
    if (s->context == context) await_point(s, s->queued);
}

int cuStreamCreate(struct stream **s, unsigned flags) {
  IN_CONTEXT;
  if (flags > 1) return INVALID_VALUE;
  *s = start_stream(!flags);
  objects++;
  return OK;
}

int cuStreamDestroy_v2(struct stream *s) {
  IN_CONTEXT;
  if ((uintptr_t)s <= 2 || !resolve(s)) return INVALID_HANDLE;
  s->destroyed = true;
  pthread_cond_signal(&s->work);
  objects--;
  return OK;
}

int cuStreamGetCtx(struct stream *s, struct context **context) {
  STARTED;
  *context = (uintptr_t)s <= 2 ? current : s->context;
  return *context ? OK : INVALID_CONTEXT;
}

int cuStreamQuery(struct stream *s) {
  ON_STREAM(s);
  return s->done == s->queued ? OK : NOT_READY;
}

int cuStreamSynchronize(struct stream *s) {
  ON_STREAM(s);
  await_point(s, s->queued);
  return OK;
}

/* Returns null for a range that runs out of its allocation. */
static void *operand(pointer address, size_t length, bool *pageable) {
  struct allocation *pinned = find_pinned(address);
  if (find(address) || reservation(address)) return bytes_at(address, length);
  if (pinned) return find_pinned(address + length - 1) == pinned ? (void *)address : NULL;
  *pageable = true;
  return (void *)address;
}

/* With memory that is not pinned, the call may wait for the stream. */
int cuMemcpyAsync(pointer target, pointer source, size_t length, struct stream *s) {
  ON_STREAM(s);
  bool pageable = false;
  struct step step = {.kind = COPY, .target = operand(target, length, &pageable),
                      .source = operand(source, length, &pageable), .length = length};
  if (!step.target || !step.source) return INVALID_VALUE;
  enqueue(s, step);
  pageable_copies += pageable;
  await_point(s, pageable ? s->queued : 0);
  return OK;
}

int cuMemsetD8Async(pointer target, unsigned char value, size_t length, struct stream *s) {
  ON_STREAM(s);
  char *bytes = bytes_at(target, length);
  return bytes ? enqueue(s, (struct step){.kind = FILL, .target = bytes, .value = value, .length = length}) : INVALID_VALUE;
}

static int check(const memory_operation *operation) {
  size_t width = operation->kind == WRITE_64 ? 8 : 4;
  unsigned condition = operation->flags & ~FLUSH;
  if (!bytes_at(operation->address, width) || operation->address % width || find(operation->address)->kind == MANAGED)
    return INVALID_VALUE;
  if (operation->kind == WRITE_32 || operation->kind == WRITE_64) return operation->flags ? INVALID_VALUE : OK;
  if (operation->kind != WAIT_32 || condition > NOR) return INVALID_VALUE;
  return (operation->flags & FLUSH && current->gpu != 0) || (condition == NOR && current->gpu == 2) ? NOT_SUPPORTED : OK;
}

int cuStreamBatchMemOp_v2(struct stream *s, unsigned count, const memory_operation *operations, unsigned flags) {
  ON_STREAM(s);
  if (!count || count >= 256 || flags) return INVALID_VALUE;
  for (unsigned i = 0; i < count; i++)
    if (check(&operations[i])) return check(&operations[i]);
  for (const memory_operation *o = operations; o < operations + count; o++)
    enqueue(s, (struct step){.kind = o->kind, .target = bytes_at(o->address, 1), .value = o->value,
                             .condition = o->flags & ~FLUSH});
  return OK;
}

int cuStreamWaitValue32_v2(struct stream *s, pointer address, uint32_t value, unsigned flags) {
  return cuStreamBatchMemOp_v2(s, 1, &(memory_operation){WAIT_32, address, value, flags, 0, 0}, 0);
}

int cuEventCreate(struct event **e, unsigned flags) {
  IN_CONTEXT;
  if (flags > 3) return INVALID_VALUE;
  *e = calloc(1, sizeof **e);
  (*e)->context = current;
  objects++;
  return OK;
}

int cuEventDestroy_v2(struct event *e) {
  IN_CONTEXT;
  free(e);
  objects--;
  return OK;
}

int cuEventRecord(struct event *e, struct stream *s) {
  ON_STREAM(s);
  if (e->context != s->context) return INVALID_HANDLE;
  e->stream = s;
  e->point = s->queued;
  return OK;
}

int cuEventQuery(struct event *e) {
  STARTED;
  return ruined ?: !e->stream || e->stream->done >= e->point ? OK : NOT_READY;
}

int cuEventSynchronize(struct event *e) {
  STARTED;
  await_point(e->stream, e->point);
  return ruined;
}

int cuStreamWaitEvent(struct stream *s, struct event *e, unsigned flags) {
  ON_STREAM(s);
  if (flags) return INVALID_VALUE;
  follow(s, e->stream, e->point);
  return OK;
}
