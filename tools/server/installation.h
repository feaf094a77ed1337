/* The PostgreSQL programs of one release, as installed on this host. */
#pragma once

#include "models/config/release.h"
#include "models/observe/outcome.h"
#include "sim/error.h"

typedef struct Installation {
    const char *bindir;  /* absolute */
    const char *version; /* "17.2" */
    const Release *release;
} Installation;

typedef VECTOR(Installation) Installations;

/*
 * Those in `bindirs`, in order. If that is empty: Debian's, newest first, or else the one on the
 * PATH. Fails rather than find none.
 */
bool installations_find(Arena *arena, const Sentences *bindirs, Installations *found, Error *error);

/* The first of that release, or NULL. */
const Installation *installations_pick(const Installations *installations, const Release *release);
