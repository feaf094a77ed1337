/* libFuzzer's way in. $READER names the target. */
#include "tests/support/fuzz.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const FuzzTarget *target = fuzz_targets;
    while (target->name && g_strcmp0(target->name, g_getenv("READER")) != 0)
        target++;
    if (!target->name)
        g_error("set READER to script, setup, conf or scenario");
    fuzz_read(target, (const char *)bytes, length, &(Error){0});
    return 0;
}
