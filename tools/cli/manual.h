/* Every command's --help as one document. Both are Topics of `pgsim help`. */
#pragma once

#include "tools/cli/reference.h"

bool manual_print_markdown(FILE *out, Arena *arena, Error *error);
bool manual_print_roff(FILE *out, Arena *arena, Error *error);
