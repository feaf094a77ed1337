#include "tools/input/description.h"

#include "tools/input/keys.h"

#include <glib.h>
#include <string.h>

#define MARKER "pgsim:"
#define MOST_PAGES 4e9 /* about as many as a relation can have */

typedef struct StatementFields {
    Time cpu_ns;
    const Node *pages;
} StatementFields;

static const Key statement_keys[] = {
    {"cpu", KEY_TIME, offsetof(StatementFields, cpu_ns),
     "the time to plan and compute it, apart from finding its pages", .low = 0, 3600.0 * SECOND},
    {"pages", KEY_NODE, offsetof(StatementFields, pages), "what one execution touches",
     .form = "`RELATION: COUNT`"},
    {0},
};

#define AT(field) offsetof(PageUse, field)

static const Key hot_keys[] = {
    {"pages", KEY_SHARE, AT(hot_share_of_pages), "the share of the relation that is hot",
     .low = 1e-9, 1},
    {"accesses", KEY_SHARE, AT(hot_share_of_accesses), "the share of accesses that go there",
     .low = 1e-9, 1},
    {0},
};

static const Key use_keys[] = {
    {"count", KEY_NUMBER, AT(pages), "pages in one execution, on average", .low = 0, MOST_PAGES},
    {"sequential", KEY_BOOLEAN, AT(sequential), "they are consecutive", .fallback = "off"},
    {"leaves", KEY_BOOLEAN, AT(leaves), "they are all leaves of an index, reached with no descent",
     .fallback = "off"},
    {"dirtied", KEY_SHARE, AT(dirtied), "the share of them that it changes", .low = 0, 1},
    {"hot", KEY_SECTION, .keys = hot_keys},
    {"zipfian", KEY_NUMBER, AT(zipfian_exponent), "as for random_zipfian", .low = 1.001, 1000},
    {0},
};

#undef AT

const char *description_body(const char *comment)
{
    comment += 2;
    comment += strspn(comment, comment[-1] == '*' ? " \t\r\n*" : " \t");
    return g_ascii_strncasecmp(comment, MARKER, strlen(MARKER)) ? NULL : comment + strlen(MARKER);
}

static bool check_use(const Node *node, PageUse *use, Error *error)
{
    bool hot = node_get(node, "hot") != NULL;
    if (use->pages < 0)
        return error_input(error, node->place, "the number of pages is missing; add `count: N`");
    if (hot && !(use->hot_share_of_pages > 0 && use->hot_share_of_accesses > 0))
        return error_input(error, node_place_of(node, "hot"),
                           "hot needs two shares; write hot: {pages: 5%%, accesses: 90%%}");
    if (hot && use->zipfian_exponent > 0)
        return error_input(error, node->place, "hot and zipfian are two skews; keep one of them");
    use->skew = hot ? SKEW_HOT : use->zipfian_exponent > 0 ? SKEW_ZIPFIAN : SKEW_UNIFORM;
    return true;
}

static bool read_use(Arena *arena, const Entry *relation, const Node *node,
                     Description *description, Error *error)
{
    PageUse use = {.pages = -1};
    if (node->kind == NODE_TEXT)
        node = node_with(arena, NULL, "count", node);
    if (!keys_read(arena, node, use_keys, "a relation's pages", &use, error) ||
        !check_use(node, &use, error))
        return false;
    VECTOR_ADD(arena, description->uses) = (DescribedUse){relation->key, relation->place, use};
    return true;
}

/* Blanks the stars with which people start the lines of a long comment. */
static void remove_margin(char *text)
{
    while ((text = strchr(text, '\n'))) {
        text += 1 + strspn(text + 1, " ");
        if (text[0] == '*' && (!text[1] || g_ascii_isspace(text[1])))
            text[0] = ' ';
    }
}

bool description_read(Arena *arena, Source body, Description *description, Error *error)
{
    g_autofree char *yaml = g_strdup(body.text);
    remove_margin(yaml);
    const Node *tree = tree_parse_within(arena, yaml, body.place, error);
    StatementFields fields = {.cpu_ns = -1};
    if (!tree || !keys_read(arena, tree, statement_keys, "a pgsim comment", &fields, error) ||
        !node_expect(fields.pages, NODE_MAP, "pages", error))
        return false;
    if (fields.cpu_ns < 0)
        return error_input(error, body.place, "the statement's time is missing; add `cpu: 200us`");

    *description = (Description){.cpu_ns = fields.cpu_ns};
    foreach_entry (relation, fields.pages) {
        const Node *value = relation->value;
        bool several = value->kind == NODE_LIST;
        for (int k = 0; k < (several ? value->entries.count : 1); k++)
            if (!read_use(arena, relation, several ? value->entries.items[k].value : value,
                          description, error))
                return false;
    }
    return true;
}
