/*
 * The network card, through which remote clients' messages pass one at a time. The busier it is,
 * the longer it gathers packets before it interrupts a processor, as Linux's drivers have it do.
 * Left out: the size of a message, and a card's several queues.
 */
#pragma once

#include "models/machine/machine.h"

/* When a message that is sent at `now`, in exact order, arrives over a link with that delay. */
Time network_arrival(Machine *machine, Time now, Time delay);
