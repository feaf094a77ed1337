/* A server's settings as psql prints SHOW ALL or pg_settings: aligned, unaligned or as CSV. */
#pragma once

#include "tools/input/conf.h"

/* Whether the text is such a listing, and not a postgresql.conf. */
bool listing_is_one(const char *text);

/* Adds every row. A bare number is in the setting's own unit, as it is in postgresql.conf. */
bool listing_read(Arena *arena, const char *text, const char *path, GivenSettings *settings,
                  Error *error);
