/* Every command's --help as one document. Both are Topics of `pgsim help`. */
#pragma once

#include "tools/cli/reference.h"

void manual_print_markdown(FILE *out, Arena *arena);
void manual_print_roff(FILE *out, Arena *arena);
