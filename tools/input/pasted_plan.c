#include "tools/input/pasted_plan.h"

#include "results/record/idioms.h"
#include "tools/input/tree.h"

#include <string.h>

/* The nodes that the planner has a choice about, and those that follow from the statement. */
static const char chosen[] =
    "Seq Scan|Index Scan|Index Only Scan|Bitmap Heap Scan|Bitmap Index Scan|"
    "Nested Loop|Hash Join|Merge Join|Materialize|Memoize|Sort|"
    "Incremental Sort|HashAggregate|Gather";
static const char implied[] =
    "Result|ModifyTable|Append|Recursive Union|BitmapAnd|BitmapOr|Subquery Scan|"
    "Function Scan|Values Scan|CTE Scan|WorkTable Scan|Group|Aggregate|WindowAgg|"
    "Unique|SetOp|LockRows|Limit|Hash|ProjectSet";

typedef struct Reader {
    Arena *arena;
    Statement *statement;
    Error *error;
    bool failed;
} Reader;

static const char *text_at(const Node *node, const char *key)
{
    const Node *value = node_get(node, key);
    return value ? value->text : "";
}

/* Each use of an alias after the first has a suffix, such as _1. So has each partition. */
static InputSet find_table(Reader *reader, const Node *node)
{
    const char *alias = text_at(node, "Alias"), *suffix = strrchr(alias, '_');
    bool numbered = suffix && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
    int64_t skipped = numbered ? g_ascii_strtoll(suffix + 1, NULL, 10) : 0;
    InputSet found = 0;

    foreach_ptr (const RangeEntry, entry, reader->statement->inputs) {
        if (entry->kind != RANGE_TABLE)
            continue;
        if (g_str_equal(entry->alias, alias))
            return input_bit(entry->input);
        if (numbered && strlen(entry->alias) == (size_t)(suffix - alias) &&
            g_str_has_prefix(alias, entry->alias) && skipped-- >= 0)
            found = input_bit(entry->input);
    }
    if (!found && !reader->failed)
        reader->failed =
            !error_input(reader->error, node->place,
                         "the plan scans \"%.100s\", which the statement does not; paste "
                         "the plan of this statement",
                         alias);
    return found;
}

/* Returns the tables that are scanned in the node or below it. `above` is its parent's own. */
static InputSet read_node(Reader *reader, const Node *node, InputSet above)
{
    const char *name = text_at(node, "Node Type");
    bool scans = strstr(name, " Scan") && node_get(node, "Relation Name");

    if (g_str_equal(name, "Aggregate") && g_str_equal(text_at(node, "Strategy"), "Hashed"))
        name = "HashAggregate";
    if (g_str_equal(text_at(node, "Parallel Aware"), "true") && !g_str_equal(name, "Seq Scan"))
        name = arena_printf(reader->arena, "Parallel %s", name);
    if (choices_find(chosen, name) < 0 && choices_find(implied, name) < 0 && !reader->failed)
        reader->failed =
            !error_input(reader->error, node->place,
                         "the plan's node \"%.100s\" is not modelled; remove the plan, and "
                         "describe the statement by its pages (docs/own-database.md)",
                         name);

    InputSet own = scans ? find_table(reader, node) : g_str_has_prefix(name, "Bitmap") ? above : 0;
    PastedNode pasted = {arena_copy_text(reader->arena, name),
                         arena_copy_text(reader->arena, text_at(node, "Index Name")), own,
                         .backward = g_str_equal(text_at(node, "Scan Direction"), "Backward")};
    foreach_entry (child, node_get(node, "Plans")) {
        const char *relationship = text_at(child->value, "Parent Relationship");
        InputSet tables = read_node(reader, child->value, own);
        if (!g_str_has_suffix(relationship, "Plan"))
            pasted.tables |= tables;
        if (node_get(node, "Join Type") && g_str_equal(relationship, "Outer"))
            pasted.outer_tables = tables;
    }
    if (choices_find(chosen, name) >= 0)
        VECTOR_ADD(reader->arena, reader->statement->pasted_plan) = pasted;
    return pasted.tables;
}

bool pasted_plan_read(Arena *arena, Source json, Statement *statement, Error *error)
{
    const Node *tree = tree_parse_within(arena, json.text, json.place, error);
    if (!tree)
        return false;
    const Node *top =
        tree->entries.count == 1 ? node_get(tree->entries.items->value, "Plan") : NULL;
    if (!top || !statement->query)
        return error_input(error, json.place,
                           "this is not the plan of a query; paste the whole output of EXPLAIN "
                           "(FORMAT JSON) before a SELECT, INSERT, UPDATE or DELETE");

    Reader reader = {arena, statement, error, false};
    read_node(&reader, top, 0);
    return !reader.failed;
}
