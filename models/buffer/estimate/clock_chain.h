/*
 * What the clock sweep does with one page in the long run, if the page is visited at random. Its
 * usage count is then a Markov chain: it rises with the visits, and falls by one at each turn of
 * the hand. That gives the share of the time that the page is in the pool, and its count when it
 * is.
 *
 * It serves to start a run, and to guess a workload from a server's counters. Predictions are
 * simulated.
 */
#pragma once

enum { MOST_COUNTS = 16 };

typedef struct ClockChain {
    double visits_per_turn;
    double resident; /* the share of the time */
    double turns;    /* that a page stays, on average */
    /* Of those turns, how many begin with each count, just after the hand has passed. */
    double with_count[MOST_COUNTS];
    int top; /* the highest count */
} ClockChain;

/* `top` is at most MOST_COUNTS. */
ClockChain clock_chain_solve(double visits_per_turn, int top);
