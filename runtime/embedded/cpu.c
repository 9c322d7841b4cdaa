/* Memory and threads for a kernel on the CPU. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the affinity mask. */
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "runtime/embedded/runtime.h"

enum {
  ALIGNMENT = 128, /* Also the slack after scratch: a kernel may load one vector past its end. */
  MOST_THREADS = 4096,
  SPINS = 2000 /* About 50 microseconds, which is what waking a thread would take. */
};

typedef struct Pool {
  Runtime* runtime;
  pid_t process; /* The child of a fork has none of the workers, and runs alone. */
  pthread_mutex_t mutex;
  pthread_cond_t wake, done;
  atomic_uint loop_number;
  atomic_int running, helpers, next;
  int open, stopping; /* `open`: a worker may still join the current loop. */
  halide_task_t task;
  uint8_t* closure;
  int end;
  int started;
  pthread_t workers[];
} Pool;

/* Leaves the core to its other hardware thread, which may be the one that is awaited. */
static void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

static void take_tasks(Pool* pool) {
  int first = pool->next;
  while (first < pool->end) {
    const int last = first + 1 + (pool->end - first) / (4 * pool->runtime->workers);
    if (!atomic_compare_exchange_weak(&pool->next, &first, last)) continue;
    for (; first < last; ++first) {
      if (pool->task(pool->runtime, first, pool->closure) != 0)
        runtime_fail(pool->runtime, INTERNAL_ERROR);
    }
  }
}

static void* work(void* argument) {
  Pool* pool = argument;
  for (unsigned seen = 0;;) {
    for (int spin = 0; spin < SPINS && pool->loop_number == seen; ++spin) relax();
    pthread_mutex_lock(&pool->mutex);
    while (!pool->stopping && pool->loop_number == seen)
      pthread_cond_wait(&pool->wake, &pool->mutex);
    seen = pool->loop_number;
    if (pool->open) {
      ++pool->helpers;
      pthread_mutex_unlock(&pool->mutex);
      take_tasks(pool);
      pthread_mutex_lock(&pool->mutex);
      if (--pool->helpers == 0) pthread_cond_signal(&pool->done);
    }
    const int stopping = pool->stopping;
    pthread_mutex_unlock(&pool->mutex);
    if (stopping) return NULL;
  }
}

int HOOK(halide_do_par_for)(Runtime* runtime, halide_task_t task, int first, int count,
                            uint8_t* closure) {
  Pool* pool = runtime->pool;
  if (count <= 1 || pool->started == 0 || pool->process != getpid() ||
      atomic_exchange(&pool->running, 1)) {
    int code = 0;
    for (int index = first; index < first + count && code == 0; ++index)
      code = task(runtime, index, closure);
    return code;
  }
  pthread_mutex_lock(&pool->mutex);
  pool->task = task;
  pool->closure = closure;
  pool->next = first;
  pool->end = first + count;
  pool->open = 1;
  ++pool->loop_number;
  pthread_mutex_unlock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
  take_tasks(pool);

  for (int spin = 0; spin < SPINS && pool->helpers > 0; ++spin) relax();
  pthread_mutex_lock(&pool->mutex);
  pool->open = 0;
  while (pool->helpers > 0) pthread_cond_wait(&pool->done, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
  pool->running = 0;
  return runtime->failure != 0 ? -1 : 0;
}

static int best_instruction_set(void) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return 0;
  const int wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  return wide ? 2 : 1;
#else
  return 0;
#endif
}

int runtime_open(Runtime* runtime, int threads) {
  if (threads < 0 || threads > MOST_THREADS) return INVALID_ARGUMENT;
  cpu_set_t allowed;
  if (threads == 0)
    threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  Pool* pool = calloc(1, sizeof(Pool) + threads * sizeof(pthread_t));
  if (pool == NULL) return OUT_OF_MEMORY;
  runtime->workers = threads;
  runtime->instruction_set = best_instruction_set();
  runtime->pool = pool;
  pool->runtime = runtime;
  pool->process = getpid();
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->wake, NULL);
  pthread_cond_init(&pool->done, NULL);
  /* The count is a limit: those that do start share the work. */
  for (int index = 0; index < threads - 1; ++index) {
    if (pthread_create(&pool->workers[index], NULL, work, pool) != 0) break;
    pool->started = index + 1;
  }
  return 0;
}

void runtime_close(Runtime* runtime) {
  Pool* pool = runtime->pool;
  if (pool != NULL && pool->process == getpid()) {
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = 1;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->wake);
    for (int index = 0; index < pool->started; ++index) pthread_join(pool->workers[index], NULL);
  }
  free(pool);
}

int runtime_allocate(void** memory, size_t bytes) {
  return posix_memalign(memory, ALIGNMENT, bytes + ALIGNMENT) == 0 ? 0 : OUT_OF_MEMORY;
}

void runtime_free(void* memory) { free(memory); }

void* HOOK(halide_malloc)(Runtime* runtime, size_t bytes) {
  (void)runtime;
  void* memory = NULL;
  return runtime_allocate(&memory, bytes) == 0 ? memory : NULL;
}

void HOOK(halide_free)(Runtime* runtime, void* memory) {
  (void)runtime;
  free(memory);
}
