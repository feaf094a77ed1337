#include "tools/cli/reference.h"

#include "tools/cli/command.h"
#include "tools/cli/manual.h"
#include "tools/input/catalog.h"
#include "tools/input/machine/machine.h"
#include "tools/input/scenario/point.h"
#include "tools/input/text.h"

#include <glib.h>
#include <string.h>

static void print_row(FILE *out, const char *name, const char *const *cells, int count)
{
    fprintf(out, "| `%s` |", name);
    for (int i = 0; i < count; i++) {
        g_autoptr(GString) cell = g_string_new(cells[i] ? cells[i] : "");
        g_string_replace(cell, "|", "\\|", 0);
        fprintf(out, "%s%s |", cell->len ? " " : "", cell->str);
    }
    fputc('\n', out);
}

#define PRINT_ROW(out, name, ...) \
    print_row(out, name, (const char *[]){__VA_ARGS__}, LENGTH_OF(((const char *[]){__VA_ARGS__})))

static void print_keys(FILE *out, Arena *arena, const Key *keys, const char *prefix)
{
    if (!*prefix)
        fputs("| Key | Takes | Default | Meaning |\n|---|---|---|---|\n", out);
    for (const Key *key = keys; key->name; key++) {
        const char *path = arena_printf(arena, "%s%s", prefix, key->name);

        if (key->type != KEY_SECTION)
            PRINT_ROW(out, path, key_describe(arena, key), key->fallback, key->help);
        if (key->keys)
            print_keys(out, arena, key->keys,
                       arena_printf(arena, "%s.%s%s", path, key->member ? key->member : "",
                                    key->member ? "." : ""));
    }
}

static void print_scenario_keys(FILE *out, Arena *arena)
{
    print_keys(out, arena, scenario_keys, "");
}

static void print_machine_keys(FILE *out, Arena *arena)
{
    print_keys(out, arena, machine_keys, "");
}

static MachineProfile built_in_machine(Arena *arena, const char *name)
{
    Files *files = files_create();
    MachineProfile profile;
    Error error;

    if (!machine_read(arena, files, node_text(arena, name, (Place){0}), &profile, &(Sentences){0},
                      &error))
        g_error("%s", error.message);
    files_destroy(files);
    profile.name = name;
    return profile;
}

static void print_machines(FILE *out, Arena *arena)
{
    Sentences names = machine_built_in_names(arena);

    foreach_ptr (const char, name, names) {
        MachineProfile profile = built_in_machine(arena, name);
        fprintf(out, "- %s\n", machine_summary(arena, &profile));
    }

    Files *files = files_create();
    fputs("\n| Processor family | Is | Usual clock | Work per cycle | Left out, the shape is |\n"
          "|---|---|---|---|---|\n",
          out);
    foreach_entry (family, hardware_parts(files, PART_PROCESSOR)) {
        MachineProfile profile = built_in_machine(arena, family->key);
        PRINT_ROW(out, family->key, node_get(family->value, "description")->text,
                  node_get(family->value, "clock")->text,
                  node_get(family->value, "per_clock")->text,
                  machine_summary(arena, &profile) + strlen(family->key) + strlen(": "));
    }
    fputs("\n| Class of storage | Is |\n|---|---|\n", out);
    foreach_entry (class, hardware_parts(files, PART_STORAGE))
        PRINT_ROW(out, class->key, node_get(class->value, "description")->text);
    files_destroy(files);
}

static void print_costs(FILE *out, Arena *arena)
{
    MachineProfile profile = built_in_machine(arena, "default");

    const Node *values = node_get(machine_tree(arena, &profile), "costs");
    fputs("| Cost | `default` | Range | Meaning |\n|---|---|---|---|\n", out);
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        PRINT_ROW(out, cost->name, node_get(values, cost->name)->text,
                  range_describe(arena, cost->range), cost->help);
}

/* What something is in a release; NULL if the release lacks it. */
typedef const char *ValueIn(Arena *arena, const void *subject, const Release *release);

/* Such as "16; 128 from 9.5". */
static const char *by_release(Arena *arena, ValueIn *value_in, const void *subject)
{
    g_autoptr(GString) text = g_string_new("");
    const char *before = NULL;

    for (const Release *release = releases; release->name; release++) {
        const char *value = value_in(arena, subject, release);
        if (g_strcmp0(value, before) == 0)
            continue;
        g_string_append_printf(text, "%s%s", text->len ? "; " : "", value ? value : "gone");
        if (release != releases)
            g_string_append_printf(text, " from %s", release->name);
        before = value;
    }
    return arena_copy_text(arena, text->str);
}

static const char *switch_in(Arena *arena, const void *which, const Release *release)
{
    Mechanisms mechanisms = release_mechanisms(release);
    char text[64];

    mechanism_show(&mechanisms, which, text, sizeof text);
    return strcmp(text, "0") == 0 ? NULL : arena_copy_text(arena, text);
}

static void print_mechanisms(FILE *out, Arena *arena)
{
    fputs("| Switch | Takes | By release | Meaning |\n|---|---|---|---|\n", out);
    for (const MechanismSwitch *which = mechanism_switches; which->name; which++)
        PRINT_ROW(out, which->name,
                  which->choices ? choices_list(arena, which->choices)
                                 : arena_printf(arena, "%d to %d", which->low, which->high),
                  by_release(arena, switch_in, which), which->help);
}

static const char *default_in(Arena *arena, const void *name, const Release *release)
{
    const SettingDefinition *setting = catalog_find(name, release);
    if (!setting)
        return NULL;

    double number = g_ascii_strtod(setting->initial, NULL);
    Quantity unit;
    if (number <= 0 || !*setting->unit)
        return setting->initial;
    quantity_parse(
        arena_printf(arena, "%s%s", g_ascii_isdigit(*setting->unit) ? "" : "1", setting->unit),
        &unit);
    return quantity_text(arena, number * unit.value, unit.dimension);
}

static void print_settings(FILE *out, Arena *arena)
{
    fputs("| Setting | Default, by release |\n|---|---|\n", out);
    for (const ModelledSetting *which = modelled_settings; which->name; which++)
        PRINT_ROW(out, which->name, by_release(arena, default_in, which->name));
}

static void print_commands(FILE *out, Arena *arena)
{
    fputs("| Command | Does |\n|---|---|\n", out);
    for (const Subcommand *const *command = commands; *command; command++)
        PRINT_ROW(
            out,
            g_strchomp(arena_printf(arena, "pgsim %s %s", (*command)->name, (*command)->usage)),
            (*command)->summary);
}

const Topic topics[] = {
    {"commands", print_commands},    {"scenario-keys", print_scenario_keys},
    {"settings", print_settings},    {"mechanisms", print_mechanisms},
    {"machines", print_machines},    {"machine-keys", print_machine_keys},
    {"costs", print_costs},          {"options", manual_print_markdown},
    {"man-page", manual_print_roff}, {0},
};
