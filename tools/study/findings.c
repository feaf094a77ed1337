#include "tools/study/findings.h"

#include "tools/study/published.h"

#include <math.h>

static Spread spread_of(const Study *study, const Finding *finding, bool simulated)
{
    Spread spread = {NAN, NAN};

    foreach (const Cell, cell, study->cells) {
        if (!cell_is_chosen(cell, finding->choice))
            continue;

        double figure = simulated ? cell->simulated : cell->published;
        if (finding->choice.against) {
            const Cell *other = cell_counterpart(study, cell, finding->choice);
            figure /= !other ? NAN : simulated ? other->simulated : other->published;
        }
        if (isnan(figure))
            return (Spread){NAN, NAN};
        spread = (Spread){fmin(spread.least, figure), fmax(spread.greatest, figure)};
    }
    if (finding->quantifier == HOLDS_FOR_LARGEST)
        spread.least = spread.greatest;
    if (finding->quantifier == HOLDS_FOR_SMALLEST)
        spread.greatest = spread.least;
    return spread;
}

Verdict finding_judge(const Study *study, const Finding *finding)
{
    Spread simulated = spread_of(study, finding, true);

    return (Verdict){spread_of(study, finding, false), simulated,
                     simulated.least >= finding->from && simulated.greatest <= finding->to};
}
