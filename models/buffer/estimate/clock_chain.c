#include "models/buffer/estimate/clock_chain.h"

#include <math.h>

/* Beyond this many visits a turn, a page is as good as never evicted. */
static const double MOST_VISITS_PER_TURN = 30;

/*
 * The count falls by at most one in a turn, so across each cut between two counts the flow down,
 * from one count only, equals the flow up. A page comes in with count 1, just behind the hand.
 */
ClockChain clock_chain_solve(double visits_per_turn, int top)
{
    double x = fmin(visits_per_turn, MOST_VISITS_PER_TURN);
    double at_least[MOST_COUNTS + 2] = {1}; /* the chance of that many visits in a turn */
    double none = exp(-x);
    ClockChain chain = {.visits_per_turn = x, .with_count = {1 / none}, .top = top};

    double exactly = none;
    for (int k = 1; k <= top + 1; k++) {
        at_least[k] = fmax(at_least[k - 1] - exactly, 0);
        exactly *= x / k;
    }
    chain.turns = chain.with_count[0];
    for (int count = 0; count + 1 < top; count++) {
        double up = count == 0;
        for (int from = 0; from <= count; from++)
            up += chain.with_count[from] * at_least[count + 2 - from];
        chain.with_count[count + 1] = up / none;
        chain.turns += up / none;
    }
    /* With a top of 1, the first turn is not among those counted. */
    chain.turns += top == 1;
    chain.resident = chain.turns * x / (chain.turns * x + 1);
    return chain;
}
