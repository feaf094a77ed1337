/* `run.shadows` and `run.shadow_sizes`. */
#include "tools/input/scenario/parts.h"

enum { MAX_SHADOWS = 64, FEWEST_BUFFERS = 16, MOST_BUFFERS = INT32_MAX / 2 };

static bool read_size(const PointReader *reader, const Node *node)
{
    RunPlan *run = &reader->point->scenario.run;
    Range range = {DIMENSION_BYTES, .low = (double)FEWEST_BUFFERS * PAGE_BYTES,
                   (double)MOST_BUFFERS * PAGE_BYTES};
    int count = run->shadow_sizes.count;
    double bytes;

    if (!node_quantity(reader->arena, node, "a shadow's size", range, &bytes, reader->error))
        return false;

    int64_t buffers = (int64_t)(bytes / PAGE_BYTES);
    if (count == MAX_SHADOWS || (count > 0 && buffers <= run->shadow_sizes.items[count - 1]))
        return error_input(reader->error, node->place,
                           "%s is out of order, or past the limit; give up to %d sizes, the "
                           "smallest first",
                           node->text, MAX_SHADOWS);
    VECTOR_ADD(reader->arena, run->shadow_sizes) = buffers;
    return true;
}

bool shadows_read(const PointReader *reader, const Node *run, const Node *sizes)
{
    const Scenario *scenario = &reader->point->scenario;

    if (!scenario->run.shadows)
        return !sizes || error_input(reader->error, sizes->place,
                                     "these sizes do nothing alone; add `shadows: on`");
    if (scenario->mechanisms.eviction != 0 || scenario->mechanisms.bgreclaimer)
        return error_input(reader->error, node_place_of(run, "shadows"),
                           "shadow pools follow only the clock sweep, without a bgreclaimer; for "
                           "other policies sweep shared_buffers, or use pgsim tune");
    if (!node_expect(sizes, NODE_LIST, "shadow_sizes", reader->error))
        return false;
    foreach_entry (entry, sizes)
        if (!read_size(reader, entry->value))
            return false;
    return true;
}
