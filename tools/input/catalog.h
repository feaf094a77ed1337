/*
 * Every setting of real servers, by release: tools/input/settings.csv, which is pg_settings of 9.5
 * to 18, amended with what that view does not show. 9.4 is taken as 9.5, with checkpoint_segments
 * in place of the WAL sizes.
 */
#pragma once

#include "models/config/release.h"

typedef enum SettingType {
    SETTING_BOOL,
    SETTING_INTEGER,
    SETTING_REAL,
    SETTING_ENUM,
    SETTING_STRING,
} SettingType;

/* What holds for one setting over a span of releases. */
typedef struct SettingDefinition {
    const char *name;
    SettingType type;
    const char *unit;    /* of pg_settings: "8kB", "ms" or "" */
    const char *initial; /* after initdb, in that unit */
    double low, high;
    const char *choices; /* separated by '|' */
    const Release *first, *last;
    bool read_only;
    const struct SettingDefinition *next; /* of the same name, for other releases */
} SettingDefinition;

/* By its name in any case, or by an old name that the server still takes. NULL if there is none. */
const SettingDefinition *catalog_find(const char *name, const Release *release);

/* The oldest and newest releases with a setting of that name. False if none has it. */
bool catalog_span(const char *name, const Release **first, const Release **last);

/* As the newest release that has it defines it. NULL if none has it. */
const SettingDefinition *catalog_newest(const char *name);

/* The release's setting whose name is most like `name`, or NULL. */
const char *catalog_nearest(const char *name, const Release *release);
