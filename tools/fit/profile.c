#include "tools/fit/profile.h"

#include "results/record/json.h"
#include "results/record/text.h"

#include <math.h>

enum { MEASURED_DIGITS = 3 };

Profile *profile_create(Arena *arena, const MachineProfile *machine)
{
    Profile *profile = ARENA_NEW(arena, Profile);

    *profile = (Profile){.arena = arena,
                         .machine = *machine,
                         .sources = ARENA_ARRAY(arena, const char *, COST_COUNT)};
    return profile;
}

void profile_keep_sources(Profile *profile, const Node *yaml)
{
    const Node *costs = node_get(yaml, "costs");

    for (int i = 0; i < COST_COUNT; i++) {
        const Node *source = node_get(node_get(costs, cost_definitions[i].name), "source");
        if (source && !profile->sources[i])
            profile->sources[i] = arena_copy_text(profile->arena, source->text);
    }
}

void profile_set(Profile *profile, const char *name, double value, const char *source_format, ...)
{
    const CostDefinition *cost = cost_find(name);
    FORMATTED(source, source_format);

    if (cost->range.dimension == DIMENSION_RATE)
        value = round_to_digits(value / 0x1p20, MEASURED_DIGITS) * 0x1p20;
    else if (cost->range.dimension != DIMENSION_BYTES)
        value = round_to_digits(value, MEASURED_DIGITS);

    double kept = CLAMP(value, cost->range.low, cost->range.high);
    *cost_field(&profile->machine.costs, cost) = kept;
    profile->sources[cost - cost_definitions] = arena_printf(
        profile->arena, "%s%s", source, kept == value ? "" : "; held at the end of its range");
}

static const char *fitted_source(const Fit *fit, const CostDefinition *cost, const char *cells)
{
    const char *source = arena_printf(fit->arena, "fitted to %s", cells);

    for (int j = 0; j < fit->parameters.count; j++) {
        const FitParameter *parameter = &fit->parameters.items[j];
        const char *factor = parameter->name == cost->name
                                 ? ""
                                 : arena_printf(fit->arena, "the shared factor %s is %.3g, ",
                                                parameter->name, fit->solution.estimates[j].value);

        for (int k = 0; k < parameter->targets.count; k++)
            if (parameter->targets.items[k].cost == cost)
                source = arena_printf(fit->arena, "%s; %s%s", source, factor, fit_verdict(fit, j));
    }
    return source;
}

void profile_take_fit(Profile *profile, const Fit *fit, const char *cells)
{
    for (int i = 0; i < COST_COUNT; i++) {
        const CostDefinition *cost = &cost_definitions[i];
        double value = fit_cost(fit, cost);

        if (isnan(value))
            continue;
        *cost_field(&profile->machine.costs, cost) = value;
        profile->sources[i] = arena_copy_text(profile->arena, fitted_source(fit, cost, cells));
    }
}

static void append_text(const Profile *profile, GString *out, const char *key, const char *text)
{
    if (text)
        g_string_append_printf(
            out, "%s: %s\n", key,
            tree_write_line(profile->arena, node_text(profile->arena, text, (Place){0})));
}

const char *profile_text(const Profile *profile)
{
    const MachineProfile *machine = &profile->machine;
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(GStrv) comment = g_strsplit(profile->comment ? profile->comment : "", "\n", -1);

    for (char **line = comment; *line; line++)
        g_string_append_printf(out, "#%s%s\n", **line ? " " : "", *line);
    append_text(profile, out, "name", machine->name);
    append_text(profile, out, "description", profile->description);

    g_string_append_printf(
        out, "sockets: %d\ncores: %d\nthreads: %d\nmemory: %s\ntmpfs: %s\n", machine->sockets,
        machine->cores, machine->threads,
        quantity_text(profile->arena, (double)machine->memory_bytes, DIMENSION_BYTES),
        machine->tmpfs ? "on" : "off");

    g_string_append(out, "\ncosts:\n");
    for (int i = 0; i < COST_COUNT; i++) {
        const CostDefinition *cost = &cost_definitions[i];
        if (!profile->sources[i])
            continue;

        g_string_append_printf(out, "  %s: {value: %s, source: ", cost->name,
                               quantity_text(profile->arena,
                                             *cost_field(&profile->machine.costs, cost),
                                             cost->range.dimension));
        json_append(out, json_text(profile->sources[i]));
        g_string_append(out, "}\n");
    }

    return arena_copy_text(profile->arena, out->str);
}
