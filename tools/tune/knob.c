#include "tools/tune/knob.h"

#include "results/record/meaning.h"
#include "results/record/text.h"
#include "tools/input/scenario/secrets.h"
#include "tools/input/setting_value.h"

#include <math.h>
#include <string.h>

enum { MAX_CHOICES = 100, WIDE_RATIO = 8 };

static const char SETTINGS_PREFIX[] = "postgres.settings.";

bool knob_parse(Arena *arena, const char *text, Place place, Knob *knob, Error *error)
{
    const char *equals = strchr(text, '=');
    const char *values = equals ? equals + 1 : "";

    *knob = (Knob){.place = place, .has_choices = !strstr(values, "..")};
    g_auto(GStrv) words = g_strsplit(values, knob->has_choices ? "," : "..", MAX_CHOICES + 1);
    bool sound = equals && equals != text;
    for (char **word = words; *word; word++) {
        sound = sound && *g_strstrip(*word);
        VECTOR_ADD(arena, knob->words) = arena_copy_text(arena, *word);
    }
    if (!sound || knob->words.count < 2 ||
        knob->words.count > (knob->has_choices ? MAX_CHOICES : 2))
        return error_input(error, place,
                           "\"%.80s\" is not a range; write KEY=LO..HI, as in "
                           "shared_buffers=16MB..4GB, or up to %d choices as KEY=A,B,C",
                           text, MAX_CHOICES);
    knob->key = g_strstrip(arena_printf(arena, "%.*s", (int)(equals - text), text));
    knob->path = override_make(arena, knob->key, NULL, place).path;
    for (int i = 0; i < knob->words.count; i++) {
        const char *assignment = arena_printf(arena, "%s=%s", knob->key, knob->words.items[i]);
        if (!g_str_equal(secrets_hide_in_assignment(arena, assignment), assignment))
            return error_input(error, place,
                               "%.80s is free text that pgsim neither uses nor stores; vary "
                               "another key",
                               knob->key);
    }
    return true;
}

static bool refuse_range(const Knob *knob, Error *error)
{
    return error_input(error, knob->place,
                       "%s..%s is not a range of numbers of one kind; give both ends a unit or "
                       "neither, or list the values with commas",
                       knob->words.items[0], knob->words.items[1]);
}

static bool read_setting_ends(Arena *arena, Knob *knob, const SettingDefinition *setting,
                              const Release *release, Error *error)
{
    SettingValue ends[2];

    if (setting->type != SETTING_INTEGER && setting->type != SETTING_REAL)
        return refuse_range(knob, error);
    for (int i = 0; i < 2; i++)
        if (!setting_value_parse(arena, setting, release, knob->words.items[i], knob->place,
                                 &ends[i], error))
            return false;
    knob->low = ends[0].number;
    knob->high = ends[1].number;
    knob->whole = setting->type == SETTING_INTEGER;
    knob->setting_unit = setting->unit;
    knob->dimension = g_str_has_suffix(setting->unit, "B") ? DIMENSION_BYTES : DIMENSION_NONE;
    return true;
}

static bool read_plain_ends(Knob *knob, Error *error)
{
    const char **words = knob->words.items;
    Quantity low, high;

    /* Releases are names that happen to look like numbers. */
    if (!quantity_parse(words[0], &low) || !quantity_parse(words[1], &high) ||
        (low.dimension != high.dimension && low.value != 0) ||
        strcmp(knob->path, "postgres.version") == 0)
        return refuse_range(knob, error);
    knob->low = low.value;
    knob->high = high.value;
    knob->dimension = high.dimension;
    knob->whole = high.dimension == DIMENSION_BYTES ||
                  (high.dimension == DIMENSION_NONE && !strchr(words[0], '.') &&
                   !strchr(words[1], '.') && low.value == floor(low.value));
    return true;
}

bool knob_read_range(Arena *arena, Knob *knob, const Release *release, Error *error)
{
    if (knob->has_choices) {
        knob->high = knob->words.count - 1;
        knob->whole = true;
        return true;
    }

    const SettingDefinition *setting =
        g_str_has_prefix(knob->path, SETTINGS_PREFIX)
            ? catalog_find(knob->path + strlen(SETTINGS_PREFIX), release)
            : NULL;
    if (setting ? !read_setting_ends(arena, knob, setting, release, error)
                : !read_plain_ends(knob, error))
        return false;
    return knob->low < knob->high ||
           error_input(error, knob->place, "%s is not below %s; give the lower end first",
                       knob->words.items[0], knob->words.items[1]);
}

bool knob_is_logarithmic(const Knob *knob)
{
    return knob->low > 0 && knob->high >= WIDE_RATIO * knob->low;
}

double knob_interpolate(const Knob *knob, double from, double to, double share)
{
    return knob_is_logarithmic(knob) ? from * pow(to / from, share) : from + (to - from) * share;
}

double knob_roundest(const Knob *knob, double low, double high)
{
    enum { MOST_DIGITS = 60 };
    double base = knob->dimension == DIMENSION_BYTES ? 2 : 10;

    for (int power = MOST_DIGITS; power >= (knob->whole ? 0 : -MOST_DIGITS); power--) {
        /* Tenths are not exact, so a small step divides. */
        double scale = pow(base, abs(power));
        double multiple = power >= 0 ? ceil(low / scale) * scale : ceil(low * scale) / scale;
        if (multiple >= low && multiple <= high)
            return multiple + 0.0; /* never -0 */
    }
    return knob->whole ? round((low + high) / 2) : low;
}

const char *knob_text(Arena *arena, const Knob *knob, double value)
{
    if (knob->has_choices)
        return knob->words.items[(int)value];
    if (knob->setting_unit)
        return setting_label(arena,
                             &(RunSetting){knob->key, datum_number(value), knob->setting_unit});
    return knob->dimension == DIMENSION_NONE ? arena_copy_text(arena, number_exact(value).text)
                                             : quantity_text(arena, value, knob->dimension);
}

Datum knob_datum(const Knob *knob, double value)
{
    Quantity quantity;

    if (!knob->has_choices)
        return datum_number(knob->dimension == DIMENSION_TIME ? value / SECOND : value);

    const char *word = knob->words.items[(int)value];
    return quantity_parse(word, &quantity) && quantity.dimension == DIMENSION_NONE
               ? datum_number(quantity.value)
               : datum_text(word);
}
