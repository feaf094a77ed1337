#include "tools/input/script/builtin.h"

#include <glib.h>

#define DRAW_ACCOUNT "\\set aid random(1, 100000 * :scale)\n"
#define DRAW_TRANSFER                    \
    DRAW_ACCOUNT                         \
    "\\set bid random(1, 1 * :scale)\n"  \
    "\\set tid random(1, 10 * :scale)\n" \
    "\\set delta random(-5000, 5000)\n"
#define ADD_DELTA(table, balance, key)                                                           \
    "UPDATE pgbench_" #table " SET " #balance " = " #balance " + :delta WHERE " #key " = :" #key \
    ";\n"
#define READ_ACCOUNT "SELECT abalance FROM pgbench_accounts WHERE aid = :aid;\n"
#define TRANSFER(other_updates)                                                            \
    DRAW_TRANSFER "BEGIN;\n" ADD_DELTA(accounts, abalance, aid) READ_ACCOUNT other_updates \
        "INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) "                       \
        "VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);\n"                          \
        "END;\n"

static const BuiltinScript builtins[] = {
    {"tpcb-like", "<builtin: TPC-B (sort of)>",
     TRANSFER(ADD_DELTA(tellers, tbalance, tid) ADD_DELTA(branches, bbalance, bid))},
    {"simple-update", "<builtin: simple update>", TRANSFER("")},
    {"select-only", "<builtin: select only>", DRAW_ACCOUNT READ_ACCOUNT},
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
