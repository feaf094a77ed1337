#include "tools/runner/record.h"

#include "tools/input/machine/machine.h"

#include <glib.h>

static RunScript describe_script(Arena *arena, const Script *script, bool per_command)
{
    RunScript described = {.name = arena_copy_text(arena, script->name), .weight = script->weight};

    for (int i = 0; per_command && i < script->commands.count; i++) {
        const char *text = script->commands.items[i].text;
        VECTOR_ADD(arena, described.commands) = arena_copy_text(arena, text ? text : "");
    }
    return described;
}

static RunGroup describe_group(Arena *arena, const Group *group)
{
    RunGroup described = {
        .name = arena_copy_text(arena, group->name),
        .clients = group->clients,
        .threads = group->threads,
        .protocol = choices_at(arena, "simple|extended|prepared", group->protocol),
        .transactions = group->transactions,
        .rate = group->rate,
        .latency_limit_ms = time_in_ms(group->latency_limit),
        .connect = group->connect,
        .idle = group->idle,
        .on_standby = group->server == SERVER_STANDBY,
    };

    for (int i = 0; i < group->program.scripts.count; i++)
        VECTOR_ADD(arena, described.scripts) =
            describe_script(arena, &group->program.scripts.items[i], group->per_command);
    return described;
}

Run *record_create(const Sweep *sweep, int position, const Point *point)
{
    const Scenario *scenario = &point->scenario;
    Run *run = run_create(sweep, position);
    Arena *arena = run->arena;
    RunSetting setting;

    g_autoptr(Arena) scratch = arena_create();
    const Node *tree = point_resolved_tree(scratch, point);
    const char *text = tree_write(scratch, tree);
    const char *identity =
        arena_printf(scratch, "%s %d\n%s", run->sweep->build, run->sweep->measured, text);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    const Node *title =
        node_with(scratch, NULL, "name", node_text(scratch, run->sweep->name, (Place){0}));

    run->reuse_key = arena_copy_text(run->arena, key);
    run->scenario = arena_printf(run->arena, "%s%s", tree_write(scratch, title), text);

    run->release = scenario->release->name;
    run->machine = machine_summary(arena, &scenario->machine);
    run->seed = scenario->run.seed;
    run->repeats = point->repeats;
    run->scale = scenario->scale;
    run->duration_seconds = time_in_seconds(scenario->run.duration);
    run->progress_seconds = time_in_seconds(scenario->run.progress);
    for (const ModelledSetting *which = modelled_settings; which->name; which++)
        if (postgres_show_setting(arena, scenario, which, &setting))
            VECTOR_ADD(arena, run->settings) = setting;
    for (int i = 0; i < scenario->groups.count; i++)
        VECTOR_ADD(arena, run->groups) = describe_group(arena, &scenario->groups.items[i]);
    for (int i = 0; i < point->notes.count; i++)
        VECTOR_ADD(arena, run->notes) = arena_copy_text(arena, point->notes.items[i]);
    return run;
}
