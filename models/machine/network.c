#include "models/machine/network.h"

/* A driver looks at the rate of packets about this often. */
#define RATE_MEMORY (2.0 * MILLISECOND)

Time network_arrival(Machine *machine, Time now, Time delay)
{
    NetworkCard *card = &machine->card;
    const Costs *costs = &machine->costs;
    Time last = card->free_at;

    card->free_at = larger(last, now) + (Time)costs->network_packet;
    card->load = (card->load * RATE_MEMORY + costs->network_packet) /
                 (RATE_MEMORY + (double)(card->free_at - last));
    return card->free_at + (Time)(card->load * costs->interrupt_delay) + delay;
}
