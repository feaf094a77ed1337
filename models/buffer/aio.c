#include "models/buffer/aio.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/pin.h"

#include <string.h>

enum {
    SUBMIT_BATCH = 32,
    WORKER_QUEUE_ENTRIES = 64,
    WORKER_WAKEUP_FANOUT = 2,
    MOST_READS_WITHOUT_THREADS = 4, /* in flight, under io_uring */
};

/* PgAioBackend, with the process's ring. */
typedef struct AioBackend {
    VECTOR(struct AioRead *) reads; /* oldest first */
    int staged;                     /* the last ones, which are not submitted yet */
    LWLock completion_lock;
    Condition posted; /* a kernel thread has copied a read */
} AioBackend;

/* PgAioHandle */
typedef struct AioRead {
    AioBackend *issuer;
    const Fork *fork;
    IoHandle started; /* under io_uring, unless a kernel thread has the read */
    bool copied;
    int count;
    Buffer *buffers[];
} AioRead;

/* An I/O worker, or one of io_uring's kernel threads. */
typedef struct Reader {
    Proc proc;
    BufferUser user;
    Signal latch;
    AioRead *read; /* a kernel thread's */
} Reader;

typedef struct Aio {
    LWLock queue_lock; /* over the queue and idle_workers */
    AioRead *queue[WORKER_QUEUE_ENTRIES];
    int queue_head, queued;
    uint32_t idle_workers;
    Reader *workers;
    VECTOR(Reader *) idle_threads;
} Aio;

static size_t read_bytes(int count)
{
    return sizeof(AioRead) + count * sizeof(Buffer *);
}

/* pgaio_io_process_completion. The issuer may go on as soon as the last buffer is valid. */
static void complete(BufferUser *user, AioRead *read)
{
    AioBackend *issuer = read->issuer;
    int at = 0;

    while (issuer->reads.items[at] != read)
        at++;
    memmove(&issuer->reads.items[at], &issuer->reads.items[at + 1],
            (--issuer->reads.count - at) * sizeof(AioRead *));
    buffer_finish_reads(user, read->buffers, read->count);
    arena_release(user->pool->instance->arena, read, read_bytes(read->count));
}

/* pgaio_io_perform_synchronously */
static void perform(BufferUser *user, AioRead *read)
{
    buffer_transfer(user, read->fork, read->buffers[0], read->count);
    proc_order(user->proc);
    complete(user, read);
}

static void start_reader(Reader *reader, const BufferUser *starter, ProcessMain *main,
                         const char *title)
{
    BufferPool *pool = starter->pool;

    proc_start(&reader->proc, pool->instance, NULL, proc_now(starter->proc), main, reader);
    reader->proc.task.title = title;
    reader->user = (BufferUser){.proc = &reader->proc, .pool = pool};
}

/* ---- io_method = worker ---- */

/* pgaio_worker_choose_idle: the lowest number, so that few workers do the work of a light load. */
static Reader *take_idle_worker(Aio *aio)
{
    if (!aio->idle_workers)
        return NULL;
    Reader *worker = &aio->workers[__builtin_ctz(aio->idle_workers)];
    aio->idle_workers &= aio->idle_workers - 1;
    return worker;
}

/* IoWorkerMain. A worker does one blocking read at a time. */
static void worker_main(void *argument)
{
    Reader *worker = argument;
    Proc *self = &worker->proc;
    Aio *aio = worker->user.pool->aio;
    uint32_t own_bit = (uint32_t)1 << (worker - aio->workers);

    for (;;) {
        AioRead *read = NULL;
        Reader *peers[WORKER_WAKEUP_FANOUT] = {0};

        proc_order(self);
        lwlock_acquire(self, &aio->queue_lock, LW_EXCLUSIVE);
        if (aio->queued == 0) {
            aio->idle_workers |= own_bit;
        } else {
            aio->idle_workers &= ~own_bit;
            read = aio->queue[aio->queue_head];
            aio->queue_head = (aio->queue_head + 1) % WORKER_QUEUE_ENTRIES;
            aio->queued--;
            for (int i = 0; i < smaller(aio->queued, WORKER_WAKEUP_FANOUT); i++)
                peers[i] = take_idle_worker(aio);
        }
        lwlock_release(self, &aio->queue_lock);
        for (int i = 0; i < WORKER_WAKEUP_FANOUT && peers[i]; i++)
            proc_set_latch(self, &peers[i]->proc, &peers[i]->latch);

        if (read) {
            Time since = proc_now(self);
            perform(&worker->user, read);
            self->instance->stats.io_worker_ns += proc_now(self) - since;
        } else {
            task_wait(&self->task, &worker->latch, TIME_NEVER);
            worker->latch = false;
        }
    }
}

/* pgaio_worker_submit. It wakes one worker, which wakes more. What does not fit it reads itself. */
static void submit_to_workers(BufferUser *user, AioRead *const *reads, int count)
{
    Proc *self = user->proc;
    Aio *aio = user->pool->aio;
    int queued = 0;

    proc_order(self);
    lwlock_acquire(self, &aio->queue_lock, LW_EXCLUSIVE);
    while (queued < count && aio->queued < WORKER_QUEUE_ENTRIES)
        aio->queue[(aio->queue_head + aio->queued++) % WORKER_QUEUE_ENTRIES] = reads[queued++];
    Reader *worker = queued > 0 ? take_idle_worker(aio) : NULL;
    lwlock_release(self, &aio->queue_lock);
    if (worker)
        proc_set_latch(self, &worker->proc, &worker->latch);

    self->instance->stats.io_queue_overflows += count - queued;
    for (int i = queued; i < count; i++)
        perform(user, reads[i]);
}

/* ---- io_method = io_uring ---- */

/* io_wq_worker. It copies the pages, and leaves the rest to whoever collects the completion. */
static void thread_main(void *argument)
{
    Reader *thread = argument;
    Proc *self = &thread->proc;
    Aio *aio = thread->user.pool->aio;

    for (;;) {
        task_wait(&self->task, &thread->latch, TIME_NEVER);
        thread->latch = false;
        AioRead *read = thread->read;
        buffer_transfer(&thread->user, read->fork, read->buffers[0], read->count);
        proc_order(self);
        read->copied = true;
        VECTOR_ADD(self->instance->arena, aio->idle_threads) = thread;
        condition_broadcast(self, &read->issuer->posted);
    }
}

static void pass_to_thread(BufferUser *user, AioRead *read)
{
    Aio *aio = user->pool->aio;
    Reader *thread;

    proc_order(user->proc);
    if (aio->idle_threads.count > 0) {
        thread = aio->idle_threads.items[--aio->idle_threads.count];
    } else {
        thread = ARENA_NEW(user->pool->instance->arena, Reader);
        start_reader(thread, user, thread_main, "io_uring thread");
    }
    thread->read = read;
    task_signal(&user->proc->task, &thread->proc.task, &thread->latch);
}

/*
 * pgaio_uring_submit: one system call, which also copies what the kernel has cached. A process that
 * has many reads in flight has kernel threads do that, as it has better things to do.
 */
static void submit_to_uring(BufferUser *user, AioRead *const *reads, int count)
{
    Proc *self = user->proc;
    int in_flight = user->aio->reads.count - count;

    proc_wait_start(self, WAIT_AIO_URING_SUBMIT);
    proc_spend(self, proc_costs(self)->system_call);
    for (int i = 0; i < count; i++) {
        AioRead *read = reads[i];
        if (in_flight + i > MOST_READS_WITHOUT_THREADS) {
            pass_to_thread(user, read);
            continue;
        }
        read->started = file_start_read(&self->task, read->fork->file,
                                        buffer_block(read->buffers[0]), read->count);
        read->copied = read->started.ready_at <= proc_now(self);
        if (read->copied)
            file_wait(&self->task, read->started);
    }
    proc_wait_end(self, WAIT_AIO_URING_SUBMIT);

    /* Whoever wants one of the pages must now collect it, as the issuer may not for a long time. */
    Condition early = {0};
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < reads[i]->count; j++) {
            Buffer *buffer = reads[i]->buffers[j];
            buffer->uring_read = reads[i];
            if (!buffer->io_done.sleepers)
                continue;
            *(early.sleepers ? &early.last_sleeper->next_waiter : &early.sleepers) =
                buffer->io_done.sleepers;
            early.last_sleeper = buffer->io_done.last_sleeper;
            buffer->io_done.sleepers = NULL;
        }
    }
    condition_broadcast(self, &early);
}

void aio_collect(BufferUser *user, Buffer *buffer)
{
    Proc *self = user->proc;
    AioBackend *issuer = buffer->uring_read->issuer;

    /* Only the lock's holder completes the ring's reads, so they stay as they are under it. */
    lwlock_acquire(self, &issuer->completion_lock, LW_EXCLUSIVE);
    const AioRead *wanted = buffer->uring_read;
    if (wanted && !wanted->copied) {
        proc_spend(self, proc_costs(self)->system_call);
        proc_order(self);
        if (wanted->started.ready_at > proc_now(self))
            proc_delay(self, WAIT_AIO_URING_EXECUTION, wanted->started.ready_at - proc_now(self));
        while (!wanted->started.file && !wanted->copied)
            condition_sleep(self, &issuer->posted, WAIT_AIO_URING_EXECUTION);
    }

    /* pgaio_uring_drain_locked takes every completion that there is. */
    for (int at = 0; wanted && at < issuer->reads.count;) {
        AioRead *read = issuer->reads.items[at];
        bool arrived = read->started.file && read->started.ready_at <= proc_now(self);
        if (!read->buffers[0]->uring_read || !(read->copied || arrived)) {
            at++;
            continue;
        }
        if (!read->copied) {
            proc_wait_start(self, WAIT_AIO_URING_EXECUTION);
            file_wait(&self->task, read->started);
            proc_wait_end(self, WAIT_AIO_URING_EXECUTION);
        }
        complete(user, read);
    }
    lwlock_release(self, &issuer->completion_lock);
}

/* ---- Issuing ---- */

/* A real server starts its workers with itself. Here a run that has no use for them is spared. */
static void start_aio(const BufferUser *user)
{
    Instance *instance = user->pool->instance;
    Aio *aio = user->pool->aio = ARENA_NEW(instance->arena, Aio);

    lwlock_init(&aio->queue_lock, WAIT_AIO_WORKER_QUEUE);
    if (user->pool->io_method != IO_METHOD_WORKER)
        return;
    aio->workers = ARENA_ARRAY(instance->arena, Reader, instance->settings.io_workers);
    for (int i = 0; i < instance->settings.io_workers; i++)
        start_reader(&aio->workers[i], user, worker_main, "io worker");
}

void aio_submit(BufferUser *user)
{
    AioBackend *backend = user->aio;
    AioRead *batch[SUBMIT_BATCH];
    int count = backend ? backend->staged : 0;

    if (count == 0)
        return;
    memcpy(batch, backend->reads.items + backend->reads.count - count, count * sizeof(AioRead *));
    backend->staged = 0;
    if (user->pool->io_method == IO_METHOD_WORKER)
        submit_to_workers(user, batch, count);
    else
        submit_to_uring(user, batch, count);
}

/* pgaio_io_acquire and pgaio_io_stage. A process that has no handle left waits for its oldest. */
void aio_stage(BufferUser *user, const Fork *fork, Buffer *const *buffers, int count)
{
    Instance *instance = user->pool->instance;

    if (!user->pool->aio)
        start_aio(user);
    if (!user->aio) {
        user->aio = ARENA_NEW(instance->arena, AioBackend);
        lwlock_init(&user->aio->completion_lock, WAIT_AIO_URING_COMPLETION);
    }
    AioBackend *backend = user->aio;
    while (backend->reads.count >= instance->settings.io_max_concurrency) {
        const AioRead *oldest = backend->reads.items[0];
        buffer_wait_for_io(user, oldest->buffers[oldest->count - 1]);
    }

    AioRead *read = arena_alloc(instance->arena, read_bytes(count));
    *read = (AioRead){backend, fork, .count = count};
    for (int i = 0; i < count; i++) {
        read->buffers[i] = buffers[i];
        buffers[i]->io_done.owner = NULL;
    }
    VECTOR_ADD(instance->arena, backend->reads) = read;
    if (++backend->staged == SUBMIT_BATCH)
        aio_submit(user);
}
