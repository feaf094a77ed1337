/* How wrong a joint fit is: in figures, as the file that the program is built with, and drawn. */
#pragma once

#include "results/plot/chart.h"
#include "tools/joint/joint.h"

/* The parameters, the scores as fitted and as cross-validated, and each table's. To g_free. */
char *joint_report(const Joint *joint);

/* What scenarios/hardware/fitted.yaml holds. To g_free. */
char *joint_yaml(const Joint *joint);

/* Cross-validated against published, for every throughput that was published as such. */
Chart joint_chart(const Joint *joint);
