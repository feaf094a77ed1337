/*
 * A storage device. Requests are served in order of arrival: each needs one of device_queue_depth
 * places, then its turn at the one channel that moves data, then its latency, which overlaps with
 * the others'. So small requests are limited by depth over latency, and large ones by bandwidth.
 * A quota of requests a second makes each one's turn at the channel that long at least.
 *
 * Since nothing overtakes, a request's end is known when it is made, and the device needs no
 * process. Callers must be in exact order. Left out: I/O schedulers that favour reads, seeks, and
 * a flash drive's slowing down as it fills.
 */
#pragma once

#include "models/machine/machine.h"

typedef struct Device {
    const Costs *costs;
    MachineStats *stats;
    Time *ends; /* of the latest `remembered` requests, a ring */
    int remembered;
    int64_t requests;
    Time channel_free_at;
    Time writes_end; /* of all so far */
    int64_t unflushed_bytes;
    Time flush_start, flush_end;
} Device;

void device_init(Device *device, Machine *machine);

/* Each returns when the request will be complete. */
Time device_read(Device *device, Time now, int64_t bytes);
Time device_write(Device *device, Time now, int64_t bytes);

/*
 * Makes the writes that have ended durable, which takes longer the more of them there are. Flushes
 * take turns, and those that wait merge.
 */
Time device_flush(Device *device, Time now);

/* When fewer than writeback_requests will be outstanding, so that write-back may add one. */
Time device_has_room_at(const Device *device);
