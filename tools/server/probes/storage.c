/* Files in the kernel's cache, the device beneath it, and the kernel's settings for both. */
#include "tools/server/probes/probe.h"

#include "sim/random.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    BATCH_PAGES = 1024,
    FILE_PAGES = PROBE_BATCHES * BATCH_PAGES,
    /* Few enough for a disk that turns. */
    DEVICE_REQUESTS = 40,
    LARGE_BYTES = 4 << 20,
    NAME_CHANGES = 100,
};

/* Transfers of one size, in order or at random. */
typedef struct Traffic {
    const char *path;
    int file;
    char *buffer;
    int bytes;
    bool writes, scattered, syncs;
    int64_t next;
    Random random;
    int failure; /* the first errno */
} Traffic;

static void check(Traffic *traffic, bool succeeded)
{
    if (!succeeded && !traffic->failure)
        traffic->failure = errno ? errno : ENOSPC;
}

static void transfer(void *context, int count)
{
    Traffic *traffic = context;
    int64_t slots = (int64_t)FILE_PAGES * PAGE_BYTES / traffic->bytes;

    while (count-- > 0) {
        int64_t slot = traffic->scattered ? (int64_t)random_below(&traffic->random, slots)
                                          : traffic->next++ % slots;
        off_t offset = slot * traffic->bytes;
        ssize_t done = traffic->writes
                           ? pwrite(traffic->file, traffic->buffer, traffic->bytes, offset)
                           : pread(traffic->file, traffic->buffer, traffic->bytes, offset);

        check(traffic,
              done == traffic->bytes && (!traffic->syncs || fdatasync(traffic->file) == 0));
    }
}

enum { READ = 0, WRITE = 1 << 0, SCATTERED = 1 << 1, SYNCED = 1 << 2 };

static double time_traffic(Traffic *traffic, int how, int bytes, int count)
{
    traffic->writes = how & WRITE;
    traffic->scattered = how & SCATTERED;
    traffic->syncs = how & SYNCED;
    traffic->bytes = bytes;
    traffic->next = 0;
    return probe_time(transfer, traffic, count);
}

static void reopen(void *context, int count)
{
    Traffic *traffic = context;

    while (count-- > 0)
        check(traffic, close(open(traffic->path, O_RDWR)) == 0);
}

static void create_and_remove(void *context, int count)
{
    Traffic *traffic = context;
    g_autofree char *path = g_strconcat(traffic->path, ".new", NULL);

    while (count-- > 0)
        check(traffic,
              close(open(path, O_RDWR | O_CREAT | O_EXCL, 0600)) == 0 && unlink(path) == 0);
}

static void probe_cached_file(const Probes *probes, Traffic *traffic)
{
    Profile *profile = probes->profile;
    const Costs *costs = &profile->machine.costs;
    double append = time_traffic(traffic, WRITE, PAGE_BYTES, BATCH_PAGES);
    double overwrite = time_traffic(traffic, WRITE | SCATTERED, PAGE_BYTES, BATCH_PAGES);

    profile_set(profile, "page_write_cached", overwrite - costs->system_call,
                "measured: overwriting cached pages at random");
    profile_set(profile, "page_allocate", append - overwrite,
                "measured: appending a page, less overwriting one");
    profile_set(profile, "page_read_cached",
                time_traffic(traffic, READ | SCATTERED, PAGE_BYTES, BATCH_PAGES),
                "measured: reading cached pages at random");
    profile_set(profile, "file_open", probe_time(reopen, traffic, BATCH_PAGES),
                "measured: open and close");
    profile_set(profile, "file_change",
                (probe_time(create_and_remove, traffic, NAME_CHANGES) - costs->file_open) / 2,
                "measured: the mean of creating and removing an empty file");
    check(traffic, fsync(traffic->file) == 0);

    Time start = probe_clock();
    posix_fadvise(traffic->file, 0, 0, POSIX_FADV_DONTNEED);
    if (!profile->machine.tmpfs)
        profile_set(profile, "page_free", (double)(probe_clock() - start) / FILE_PAGES,
                    "measured: dropping a clean file from the cache");
}

static void probe_device(const Probes *probes, Traffic *traffic)
{
    Profile *profile = probes->profile;
    const Costs *costs = &profile->machine.costs;
    double write = time_traffic(traffic, WRITE, PAGE_BYTES, DEVICE_REQUESTS);
    double read = time_traffic(traffic, READ | SCATTERED, PAGE_BYTES, DEVICE_REQUESTS);

    profile_set(profile, "device_flush",
                time_traffic(traffic, WRITE | SYNCED, PAGE_BYTES, DEVICE_REQUESTS) - write -
                    costs->device_request,
                "measured: what fdatasync adds to a direct write");
    profile_set(profile, "device_write_latency", write - costs->device_request,
                "measured: direct writes of 8 kB");
    profile_set(profile, "device_read_latency", read - costs->device_request,
                "measured: direct reads of 8 kB at random");
    profile_set(profile, "device_read_rate",
                LARGE_BYTES / time_traffic(traffic, READ, LARGE_BYTES, 2) * SECOND,
                "measured: direct reads of 4 MB, one at a time");
    profile_set(profile, "device_write_rate",
                LARGE_BYTES / time_traffic(traffic, WRITE | SYNCED, LARGE_BYTES, 2) * SECOND,
                "measured: direct, synced writes of 4 MB, one at a time");
}

static void read_setting(const Probes *probes, const char *cost, const char *path, double unit)
{
    double value = kernel_number("%s", path);

    if (!isnan(value))
        profile_set(probes->profile, cost, value * unit, "read from the kernel: %s",
                    basename(path));
}

static void read_kernel_settings(const Probes *probes, int file)
{
    double memory = (double)probes->topology->memory_bytes;
    struct stat status;

    read_setting(probes, "writeback_interval", "/proc/sys/vm/dirty_writeback_centisecs", 1e7);
    read_setting(probes, "dirty_expire", "/proc/sys/vm/dirty_expire_centisecs", 1e7);
    if (kernel_number("/proc/sys/vm/dirty_background_bytes") > 0)
        read_setting(probes, "dirty_background_ratio", "/proc/sys/vm/dirty_background_bytes",
                     1 / memory);
    else
        read_setting(probes, "dirty_background_ratio", "/proc/sys/vm/dirty_background_ratio", 0.01);
    if (kernel_number("/proc/sys/vm/dirty_bytes") > 0)
        read_setting(probes, "dirty_ratio", "/proc/sys/vm/dirty_bytes", 1 / memory);
    else
        read_setting(probes, "dirty_ratio", "/proc/sys/vm/dirty_ratio", 0.01);
    if (fstat(file, &status) == 0)
        read_setting(probes, "read_ahead",
                     arena_printf(probes->profile->arena, "/sys/class/bdi/%u:%u/read_ahead_kb",
                                  major(status.st_dev), minor(status.st_dev)),
                     1024);
}

bool probe_storage(const Probes *probes, Error *error)
{
    g_autofree char *path = g_build_filename(probes->folder, "probe", NULL);
    Traffic traffic = {.path = path,
                       .file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
                       .random = random_stream(0, 0, 0)};
    struct statfs system;

    if (traffic.file < 0)
        return error_failure(error, "cannot create %s: %s", path, strerror(errno));
    topology_pin(0, probes->topology->home);
    /* Some devices compress, or skip zeros. */
    traffic.buffer = g_aligned_alloc(1, LARGE_BYTES, PAGE_BYTES);
    for (int i = 0; i < LARGE_BYTES; i++)
        traffic.buffer[i] = (char)random_bits(&traffic.random);

    bool in_memory = fstatfs(traffic.file, &system) == 0 && system.f_type == TMPFS_MAGIC;
    probes->profile->machine.tmpfs = in_memory;
    read_kernel_settings(probes, traffic.file);
    probe_cached_file(probes, &traffic);
    if (!in_memory && fcntl(traffic.file, F_SETFL, O_DIRECT) == 0) {
        /* A request is dear in a virtual machine, where the host must be told of each. */
        const Costs *costs = &probes->profile->machine.costs;
        Time before = probe_cpu_clock();

        time_traffic(&traffic, WRITE, PAGE_BYTES, DEVICE_REQUESTS);
        double each = (double)(probe_cpu_clock() - before) / (PROBE_BATCHES * DEVICE_REQUESTS);
        profile_set(probes->profile, "device_request",
                    each - costs->sleep_call - costs->context_switch,
                    "measured: the CPU time of a direct write");

        probe_device(probes, &traffic);
    }

    g_aligned_free(traffic.buffer);
    close(traffic.file);
    unlink(path);
    return !traffic.failure ||
           error_failure(error, "cannot use %s: %s; set TMPDIR to a folder with 1 GB free", path,
                         strerror(traffic.failure));
}
