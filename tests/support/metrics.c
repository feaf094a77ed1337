#include "tests/support/metrics.h"

#include "tests/support/unit.h"
#include "tools/input/metric.h"

#include <glib.h>

double metrics_value_or_fail(const Metrics *metrics, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    g_autofree char *name = g_strdup_vprintf(name_format, arguments);
    va_end(arguments);

    Error error;
    if (!metric_check_in(metrics, name, (Place){0}, &error))
        fail_msg("%s", error.message);
    const Metric *metric = metrics_find(metrics, "%s", name);
    return metric ? metric->value : 0;
}
