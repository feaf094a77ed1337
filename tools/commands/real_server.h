/* What the commands that start a real server have in common. */
#pragma once

#include "tools/commands/command.h"
#include "tools/server/installation.h"

#define BINDIR_OPTION                                                                  \
    {                                                                                  \
        "bindir", 0, "DIR", "PostgreSQL's programs (default: Debian's, or the PATH's)" \
    }

/* One for each --bindir, or the default ones. */
bool real_server_installations(const Arguments *arguments, Installations *installations,
                               Error *error);
