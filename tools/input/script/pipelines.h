/*
 * pgbench aborts a client that misuses a pipeline. Here every path through the script is checked
 * beforehand, except those that a constant condition rules out.
 */
#pragma once

#include "models/cluster/scenario.h"

#include <glib.h>

/* `capturing` is the set of the positions of the commands that end in \gset or \aset. */
bool script_check_pipelines(const Script *script, Protocol protocol, GHashTable *capturing,
                            Error *error);
