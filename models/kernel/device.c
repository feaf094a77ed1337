#include "models/kernel/device.h"

/* The most that a drive has yet to store when a flush comes. */
enum { WRITE_CACHE_BYTES = 16 << 20 };

void device_init(Device *device, Machine *machine)
{
    const Costs *costs = &machine->costs;
    int remembered = 1 + (int)larger(costs->device_queue_depth, costs->writeback_requests);
    *device = (Device){
        .costs = costs,
        .stats = machine->stats,
        .ends = ARENA_ARRAY(machine->arena, Time, remembered),
        .remembered = remembered,
        .flush_start = -1,
    };
}

/* When the next request will be within the first `limit` outstanding ones; 0 is no limit. */
static Time within_limit_at(const Device *device, int limit)
{
    if (limit == 0 || device->requests < limit)
        return 0;
    return device->ends[(device->requests - limit) % device->remembered];
}

static Time serve(Device *device, Time now, int64_t bytes, double bandwidth, double latency)
{
    Time admitted = larger(now, within_limit_at(device, (int)device->costs->device_queue_depth));
    Time transfer = bandwidth > 0 ? (Time)((double)bytes * SECOND / bandwidth) : 0;
    Time start = larger(admitted, device->channel_free_at);
    double iops = device->costs->device_iops;

    device->channel_free_at = start + larger(transfer, iops > 0 ? (Time)(SECOND / iops) : 0);
    device->stats->device_busy_ns += device->channel_free_at - start;
    Time end = start + transfer + (Time)latency;
    device->ends[device->requests++ % device->remembered] = end;
    return end;
}

Time device_read(Device *device, Time now, int64_t bytes)
{
    const Costs *costs = device->costs;
    device->stats->device_reads++;
    device->stats->device_read_bytes += bytes;
    return serve(device, now, bytes, costs->device_read_rate, costs->device_read_latency);
}

Time device_write(Device *device, Time now, int64_t bytes)
{
    const Costs *costs = device->costs;
    device->stats->device_writes++;
    device->stats->device_write_bytes += bytes;
    device->unflushed_bytes += bytes;
    device->writes_end =
        serve(device, now, bytes, costs->device_write_rate, costs->device_write_latency);
    return device->writes_end;
}

static Time flush_time(const Device *device)
{
    const Costs *costs = device->costs;
    double bytes = (double)smaller(device->unflushed_bytes, WRITE_CACHE_BYTES);

    return (Time)(costs->device_flush +
                  (costs->device_flush_rate > 0 ? bytes * SECOND / costs->device_flush_rate : 0));
}

Time device_flush(Device *device, Time now)
{
    if (device->flush_start < now) {
        device->flush_start = larger(now, device->flush_end);
        device->flush_end = device->flush_start + flush_time(device);
        device->unflushed_bytes = 0;
        device->stats->device_flushes++;
    }
    return device->flush_end;
}

Time device_has_room_at(const Device *device)
{
    return within_limit_at(device, (int)device->costs->writeback_requests);
}
