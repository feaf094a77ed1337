/* System calls, sockets, and processes that wake each other. */
#include "tools/server/probes/probe.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a backend does between two messages, during which its client falls asleep. */
#define THINKING_TIME (10 * MICROSECOND)
#define LONGEST_IDLE (10 * MILLISECOND)
#define IDLE_STATE "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/"

enum { CALLS = 20000, MESSAGE_BYTES = 64, BURST = 8, BURSTS = 2000, WAKEUPS = 2000 };
enum { DEEP_WAKEUPS = 300, MAX_IDLE_STATES = 10 };

/* Shared with a child process, which answers each `ask`. */
typedef struct Exchange {
    sem_t ask, answer;
    Time woke_at;
    pid_t child;
} Exchange;

static void seek(void *context, int count)
{
    while (count-- > 0)
        lseek(*(const int *)context, 0, SEEK_CUR);
}

static bool probe_sockets(const Probes *probes, Error *error)
{
    char message[MESSAGE_BYTES] = {0};
    double sends[BURSTS], receives[BURSTS];
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return error_failure(error, "cannot make a socket: %s", strerror(errno));
    for (int burst = 0; burst < BURSTS; burst++) {
        Time start = probe_clock();
        for (int i = 0; i < BURST; i++)
            send(ends[0], message, sizeof message, MSG_DONTWAIT);
        Time sent = probe_clock();
        for (int i = 0; i < BURST; i++)
            recv(ends[1], message, sizeof message, MSG_DONTWAIT);
        sends[burst] = (double)(sent - start) / BURST;
        receives[burst] = (double)(probe_clock() - sent) / BURST;
    }
    profile_set(probes->profile, "socket_send", probe_median(sends, BURSTS),
                "measured: %d bytes into a Unix socket", MESSAGE_BYTES);
    profile_set(probes->profile, "socket_receive", probe_median(receives, BURSTS),
                "measured: %d bytes out of a Unix socket", MESSAGE_BYTES);
    profile_set(probes->profile, "system_call", probe_time(seek, &ends[0], CALLS),
                "measured: lseek");
    close(ends[0]);
    close(ends[1]);
    return true;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static Exchange *exchange_start(int cpu, Error *error)
{
    Exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = -1;

    if (exchange != MAP_FAILED && sem_init(&exchange->ask, true, 0) == 0 &&
        sem_init(&exchange->answer, true, 0) == 0)
        child = fork();
    if (child < 0) {
        error_failure(error, "cannot start a process to wake: %s", strerror(errno));
        return NULL;
    }
    if (child > 0) {
        exchange->child = child;
        return exchange;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    topology_pin(0, cpu);
    for (;;) {
        await(&exchange->ask);
        exchange->woke_at = probe_clock();
        sem_post(&exchange->answer);
    }
}

static void exchange_stop(Exchange *exchange)
{
    kill(exchange->child, SIGKILL);
    waitpid(exchange->child, NULL, 0);
    munmap(exchange, sizeof *exchange);
}

static void take_turns(void *context, int count)
{
    Exchange *exchange = context;

    while (count-- > 0) {
        sem_post(&exchange->ask);
        await(&exchange->answer);
    }
}

/* A turn is a wake-up, a sleep and a switch, which cannot be timed apart from user space. */
static bool probe_switch(const Probes *probes, Error *error)
{
    static const char *const parts[] = {"wakeup_call", "sleep_call", "context_switch"};
    Exchange *exchange = exchange_start(probes->topology->home, error);
    if (!exchange)
        return false;

    double turn = probe_time(take_turns, exchange, WAKEUPS) / 2;
    exchange_stop(exchange);
    for (int i = 0; i < LENGTH_OF(parts); i++)
        profile_set(probes->profile, parts[i], turn / LENGTH_OF(parts),
                    "measured: a third of a turn of two processes that wake each other on one CPU");
    return true;
}

typedef struct Wakeup {
    double post_ns, delay_ns;
} Wakeup;

/* Of a sleeper whose CPU has been idle for that long. */
static Wakeup time_wakeups(Exchange *exchange, Time idle, int count)
{
    double delays[WAKEUPS], posts[WAKEUPS];

    for (int i = 0; i < count; i++) {
        Time start = probe_clock() + idle;

        while (probe_clock() < start)
            continue;
        sem_post(&exchange->ask);
        posts[i] = (double)(probe_clock() - start);
        await(&exchange->answer);
        delays[i] = (double)(exchange->woke_at - start);
    }
    return (Wakeup){probe_median(posts, count), probe_median(delays, count)};
}

static bool probe_wakeup(const Probes *probes, int cpu, Error *error)
{
    const Costs *costs = &probes->profile->machine.costs;
    Exchange *exchange = exchange_start(cpu, error);
    if (!exchange)
        return false;

    /* A virtual machine's idle states have no residency, and keep the estimate. */
    double longest = 0;

    for (int state = 0; state < MAX_IDLE_STATES; state++)
        if (kernel_number(IDLE_STATE "disable", cpu, state) == 0)
            longest =
                fmax(longest, kernel_number(IDLE_STATE "residency", cpu, state) * MICROSECOND);
    if (longest > THINKING_TIME)
        profile_set(probes->profile, "deep_idle_after", longest,
                    "read from the kernel: the residency of the deepest idle state");

    Wakeup shallow = time_wakeups(exchange, THINKING_TIME, WAKEUPS);
    Wakeup deep = time_wakeups(exchange, smaller((Time)(4 * costs->deep_idle_after), LONGEST_IDLE),
                               DEEP_WAKEUPS);
    exchange_stop(exchange);
    profile_set(probes->profile, "wakeup_interrupt", shallow.post_ns - costs->wakeup_call,
                "measured: posting a semaphore whose sleeper's CPU is idle");
    profile_set(probes->profile, "wakeup_latency",
                shallow.delay_ns - costs->wakeup_call - costs->context_switch,
                "measured: from posting a semaphore until its sleeper runs on an idle CPU");
    profile_set(probes->profile, "deep_wakeup", deep.delay_ns - shallow.delay_ns,
                "measured: how much longer that takes if the CPU has long been idle");
    return true;
}

bool probe_kernel(const Probes *probes, Error *error)
{
    const Topology *topology = probes->topology;

    topology_pin(0, topology->home);
    return probe_sockets(probes, error) && probe_switch(probes, error) &&
           (topology->same_socket < 0 || probe_wakeup(probes, topology->same_socket, error));
}
