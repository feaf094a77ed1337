/* postgresql.conf's syntax, with its includes. What the names and values mean is settings.h's. */
#pragma once

#include "tools/input/files.h"

enum { MAX_INCLUDE_DEPTH = 10, MAX_CONF_FILES = 1000 };

/* A setting as the user wrote it, without quotes. */
typedef struct GivenSetting {
    const char *name, *value;
    Place place;
} GivenSetting;

typedef VECTOR(GivenSetting) GivenSettings;

#define AUTO_FILE "postgresql.auto.conf"

typedef struct Conf {
    /*
     * The assignments of the file, its includes and AUTO_FILE, in order. Of those that spell their
     * name alike only the last is there: the server does not look at the others' values either.
     */
    GivenSettings settings;
    bool is_listing;            /* of all a server's settings, as psql prints them */
    bool auto_file_unreachable; /* data_directory cannot be entered, and no copy is at hand */
} Conf;

const Conf *conf_read(Files *files, const char *path, Place named_at, Error *error);
