#include "tools/input/script/builtin.h"

#include <glib.h>

#define FOLDER "tools/input/script/builtin/"

static const BuiltinScript builtins[] = {
    {"tpcb-like", "<builtin: TPC-B (sort of)>", FOLDER "tpcb-like.sql"},
    {"simple-update", "<builtin: simple update>", FOLDER "simple-update.sql"},
    {"select-only", "<builtin: select only>", FOLDER "select-only.sql"},
};

const BuiltinScript *builtin_script_find(const char *prefix, Place place, Error *error)
{
    const BuiltinScript *found = NULL;
    int matches = 0;
    for (int i = 0; i < LENGTH_OF(builtins); i++) {
        if (g_str_has_prefix(builtins[i].name, prefix)) {
            found = &builtins[i];
            matches++;
        }
    }
    if (matches == 1)
        return found;
    error_input(error, place, "%s built-in script is named \"%.60s\"; choose %s, %s or %s",
                matches ? "more than one" : "no", prefix, builtins[0].name, builtins[1].name,
                builtins[2].name);
    return NULL;
}
