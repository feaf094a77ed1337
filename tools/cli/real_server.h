/* What the commands that use a real server have in common. */
#pragma once

#include "tools/cli/command.h"
#include "tools/input/scenario/plan.h"
#include "tools/server/installation.h"

#define BINDIR_OPTION                                                                  \
    {                                                                                  \
        "bindir", 0, "DIR", "PostgreSQL's programs (default: Debian's, or the PATH's)" \
    }

/* One for each --bindir, or the default ones. */
bool real_server_installations(const Arguments *arguments, Installations *installations,
                               Error *error);

/* An option such as 30, 30s or 5min. Leaves `*time` alone if it was not given. */
bool real_server_seconds(const Arguments *arguments, const char *name, Time *time, Error *error);

/*
 * The scenario with --set and --seed applied after `overrides`. If it names no release it gets the
 * first installation's, and `*adopted` says whether that changed it.
 */
Plan *real_server_plan(const Arguments *arguments, const char *path, Overrides overrides,
                       const Installations *installations, bool *adopted, Error *error);
