#include "tools/input/script/builtin.h"

#include <glib.h>

#define FOLDER "tools/input/script/builtin/"

const BuiltinScript builtin_scripts[] = {
    {"tpcb-like", "<builtin: TPC-B (sort of)>", FOLDER "tpcb-like.sql"},
    {"simple-update", "<builtin: simple update>", FOLDER "simple-update.sql"},
    {"select-only", "<builtin: select only>", FOLDER "select-only.sql"},
    {0},
};

const BuiltinScript *builtin_script_find(const char *prefix, Place place, Error *error)
{
    const BuiltinScript *found = NULL;
    int matches = 0;
    for (int i = 0; builtin_scripts[i].name; i++) {
        if (g_str_has_prefix(builtin_scripts[i].name, prefix)) {
            found = &builtin_scripts[i];
            matches++;
        }
    }
    if (matches == 1)
        return found;
    error_input(error, place, "%s built-in script is named \"%.60s\"; choose %s, %s or %s",
                matches ? "more than one" : "no", prefix, builtin_scripts[0].name,
                builtin_scripts[1].name, builtin_scripts[2].name);
    return NULL;
}
