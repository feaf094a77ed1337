/*
 * What the clock sweep does with one page in the long run, if the page's visits come at random
 * (Poisson) at `heat` for each revolution of the hand. Its usage count is then a Markov chain.
 *
 * This only serves to guess a workload from a server's counters. Predictions are simulated.
 */
#pragma once

/* Above this heat a page is as good as never evicted. */
#define ALWAYS_RESIDENT_HEAT 8.0

/* The share of time that the page is in the pool, which is also its hit ratio. */
double clock_chain_residency(double heat);
