/* Reads a study's folder. */
#include "tools/study/study.h"

#include "results/record/embedded.h"
#include "tools/input/suggest.h"
#include "tools/input/text.h"
#include "tools/study/benchmark_table.h"
#include "tools/study/published.h"

#include <glib.h>
#include <string.h>

#define STUDY_FOLDER "scenarios/studies/"
#define TABLE_FOLDER "scenarios/tables/"
#define STUDY_FILE "study.yaml"

typedef struct Sections {
    const char *title, *credit, *caveat;
    const Node *assumptions, *tables, *findings, *fit, *joint_fit;
} Sections;

typedef struct StageKeys {
    FitStage stage;
    const Node *parameters;
} StageKeys;

/* clang-format off */
#define KEY(key, kind, type_name, field) .name = (key), .type = (kind), .offset = offsetof(type_name, field)
#define ANY_SIZE .low = 0, .high = 1e15

static const Key study_keys[] = {
    {KEY("title", KEY_TEXT, Sections, title), .fallback = "A study"},
    {KEY("credit", KEY_TEXT, Sections, credit), .fallback = "No source is given."},
    {KEY("caveat", KEY_TEXT, Sections, caveat)},
    {KEY("assumptions", KEY_NODE, Sections, assumptions)},
    {KEY("tables", KEY_NODE, Sections, tables)},
    {KEY("findings", KEY_NODE, Sections, findings)},
    {KEY("fit", KEY_NODE, Sections, fit)},
    {KEY("joint_fit", KEY_NODE, Sections, joint_fit)},
    {0},
};

static const Key table_keys[] = {
    {KEY("title", KEY_TEXT, StudyTable, title), .fallback = "Results"},
    {KEY("cells", KEY_NODE, StudyTable, choice.cells)},
    {KEY("against", KEY_NODE, StudyTable, choice.against)},
    {KEY("columns_by", KEY_INT, StudyTable, columns_by), .low = -100, .high = 100},
    {KEY("show", KEY_CHOICE, StudyTable, show), .form = "value|gain|regression|speedup"},
    {KEY("weights", KEY_NODE, StudyTable, weights)},
    {0},
};

static const Key finding_keys[] = {
    {KEY("says", KEY_TEXT, Finding, says), .fallback = "A finding"},
    {KEY("cells", KEY_NODE, Finding, choice.cells)},
    {KEY("against", KEY_NODE, Finding, choice.against)},
    {KEY("for", KEY_CHOICE, Finding, quantifier), .form = "each|largest|smallest"},
    {KEY("from", KEY_NUMBER, Finding, from), ANY_SIZE},
    {KEY("to", KEY_NUMBER, Finding, to), ANY_SIZE, .fallback = "1e15"},
    {0},
};

static const Key stage_keys[] = {
    {KEY("cells", KEY_NODE, StageKeys, stage.choice.cells)},
    {KEY("set", KEY_NODE, StageKeys, stage.set)},
    {KEY("steps", KEY_INT, StageKeys, stage.steps), .low = 1, .high = 100},
    {KEY("parameters", KEY_NODE, StageKeys, parameters)},
    {0},
};

static const Key parameter_keys[] = {
    {KEY("cost", KEY_TEXT, StudyParameter, cost)},
    {KEY("factor", KEY_TEXT, StudyParameter, factor)},
    {KEY("costs", KEY_NODE, StudyParameter, costs)},
    {KEY("assumption", KEY_TEXT, StudyParameter, assumption)},
    {KEY("start", KEY_NUMBER, StudyParameter, start), ANY_SIZE},
    {KEY("from", KEY_NUMBER, StudyParameter, from), ANY_SIZE},
    {KEY("to", KEY_NUMBER, StudyParameter, to), ANY_SIZE},
    {0},
};
/* clang-format on */

typedef bool ItemReader(Study *study, const Node *item, Error *error);

static bool read_list(Study *study, const Node *list, const char *what, ItemReader *read,
                      Error *error)
{
    if (!node_expect(list, NODE_LIST, what, error))
        return false;
    foreach_entry (entry, list)
        if (!read(study, entry->value, error))
            return false;
    return true;
}

static bool check_map(const Node *map, const char *what, Error *error)
{
    return !map || node_expect(map, NODE_MAP, what, error);
}

static bool check_choice(const Study *study, CellChoice choice, Place place, Error *error)
{
    if (!check_map(choice.against, "against", error))
        return false;
    for (int i = 0; i < study->cells.count; i++)
        if (cell_is_chosen(&study->cells.items[i], choice))
            return true;
    return error_input(error, place, "no cell has such a name; see the names in %s",
                       study_path(study, "published.csv"));
}

static bool read_assumption(Study *study, const Node *item, Error *error)
{
    VECTOR_ADD(study->arena, study->assumptions) = item->text;
    return node_expect(item, NODE_TEXT, "an assumption", error);
}

static bool read_table(Study *study, const Node *item, Error *error)
{
    StudyTable *table = &VECTOR_ADD(study->arena, study->tables);

    *table = (StudyTable){0};
    if (!keys_read(study->arena, item, table_keys, "a table", table, error))
        return false;
    if ((table->show != SHOW_VALUE) != (table->choice.against != NULL))
        return error_input(error, item->place,
                           "a derived table needs both show and against; give both or neither");
    return check_map(table->weights, "weights", error) &&
           check_choice(study, table->choice, item->place, error);
}

static bool read_finding(Study *study, const Node *item, Error *error)
{
    Finding *finding = &VECTOR_ADD(study->arena, study->findings);

    *finding = (Finding){0};
    return keys_read(study->arena, item, finding_keys, "a finding", finding, error) &&
           check_choice(study, finding->choice, item->place, error);
}

static bool read_parameter(Study *study, const Node *item, Error *error)
{
    FitStage *stage = &study->stages.items[study->stages.count - 1];
    StudyParameter parameter = {.place = item->place};

    if (!keys_read(study->arena, item, parameter_keys, "a parameter", &parameter, error))
        return false;
    if (!!parameter.cost + !!parameter.factor + !!parameter.assumption != 1 ||
        !parameter.factor != !parameter.costs || !parameter.assumption != !(parameter.to > 0))
        return error_input(error, item->place,
                           "this is no parameter; write {cost}, {factor, costs} or {assumption, "
                           "start, from, to}");
    VECTOR_ADD(study->arena, stage->parameters) = parameter;
    return !parameter.costs || node_expect(parameter.costs, NODE_LIST, "costs", error);
}

static bool read_stage(Study *study, const Node *item, Error *error)
{
    StageKeys keys = {.stage.place = item->place};

    if (!keys_read(study->arena, item, stage_keys, "a stage of the fit", &keys, error))
        return false;
    VECTOR_ADD(study->arena, study->stages) = keys.stage;
    return check_map(keys.stage.set, "set", error) &&
           check_choice(study, keys.stage.choice, item->place, error) &&
           read_list(study, keys.parameters, "parameters", read_parameter, error);
}

static bool read_study(Study *study, Error *error)
{
    bool is_table = study_has_file(study, BENCHMARK_TABLE_FILE);
    const Node *tree =
        is_table ? NULL
                 : files_tree(study->files, study_path(study, STUDY_FILE), (Place){0}, error);
    Sections sections = {0};

    if (!is_table &&
        (!tree || !keys_read(study->arena, tree, study_keys, "a study", &sections, error)))
        return false;
    study->title = sections.title;
    study->credit = sections.credit;
    study->caveat = sections.caveat;
    study->joint_fit = sections.joint_fit;
    study->scored = SCORED_LEVEL | SCORED_SHAPE | SCORED_GAIN;
    study->scenario =
        files_tree(study->files, study_path(study, "scenario.yaml"), (Place){0}, error);
    if (study->scenario && is_table)
        return benchmark_table_read(study, error);
    return study->scenario && check_map(study->joint_fit, "joint_fit", error) &&
           published_read(study, error) &&
           read_list(study, sections.assumptions, "assumptions", read_assumption, error) &&
           read_list(study, sections.tables, "tables", read_table, error) &&
           read_list(study, sections.findings, "findings", read_finding, error) &&
           read_list(study, sections.fit, "fit", read_stage, error);
}

Sentences study_built_in_names(Arena *arena)
{
    Sentences names = {0};

    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (g_pattern_match_simple(STUDY_FOLDER "*/" STUDY_FILE, file->path) ||
            g_pattern_match_simple(TABLE_FOLDER "*/" BENCHMARK_TABLE_FILE, file->path)) {
            const char *name = strchr(strchr(file->path, '/') + 1, '/') + 1;
            VECTOR_ADD(arena, names) = arena_printf(arena, "%.*s", (int)strcspn(name, "/"), name);
        }
    }
    return names;
}

static bool find_folder(Study *study, const char *name, Error *error)
{
    Sentences names = study_built_in_names(study->arena);
    Suggestion suggestion = {.word = name};

    for (int i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0) {
            study->folder = arena_printf(study->arena, BUILT_IN STUDY_FOLDER "%s", name);
            if (!study_has_file(study, STUDY_FILE))
                study->folder = arena_printf(study->arena, BUILT_IN TABLE_FOLDER "%s", name);
            return true;
        }
        suggestion_offer(&suggestion, names.items[i]);
    }
    study->folder = arena_copy_text(study->arena, name);
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        return true;

    return error_input(
        error, (Place){0}, "\"%.200s\" is neither a built-in study nor a folder; %s", name,
        suggestion_text(&suggestion, "name a folder, or see pgsim reproduce --list"));
}

Study *study_open(const char *name, Error *error)
{
    Arena *arena = arena_create();
    Study *study = ARENA_NEW(arena, Study);
    g_autofree char *whole_path = g_canonicalize_filename(name, NULL);
    g_autofree char *last_part = g_filename_display_basename(whole_path);

    *study = (Study){arena, files_create(), .name = arena_copy_text(arena, last_part)};
    if (find_folder(study, name, error) && read_study(study, error))
        return study;
    study_close(study);
    return NULL;
}
