/*
 * The body of a PL/pgSQL function, as libpg_query's parser gives it: a tree in JSON, in which each
 * expression and SQL statement is still text.
 */
#pragma once

#include "tools/input/sql/text.h"

#include <json-c/json_object.h>

typedef json_object Json;

typedef struct Body {
    Json *root;
    Json *block;  /* the outermost */
    Json *datums; /* its variables, in the order of their declarations */
    Place place;
    GArray *declared; /* by the line of a BEGIN: that of its DECLARE, or 0 */
    GArray *lines;    /* for each line that was parsed, that of the body as it was written */
} Body;

/* `parameters` has their names. The body must be freed even after an error. */
bool body_parse(Body *body, Reporter *reporter, Source source, const GPtrArray *parameters,
                bool of_trigger);
void body_free(Body *body);

/* The first line that may have one of a block's variables. The last is the block's own. */
int body_declarations(const Body *body, Json *block);

Place body_place(const Body *body, Json *node);

/* A node is an object whose one key is its kind. Returns its fields, and the kind's last word. */
Json *body_open(Json *node, const char **kind);

/* A field that is absent is NULL, 0 or "". */
Json *body_field(Json *fields, const char *name);
int body_number(Json *fields, const char *name);
const char *body_text(Json *fields, const char *name);

/* The fields of the node in that field; or the SQL, if the node is an expression. NULL if absent.
 */
Json *body_child(Json *fields, const char *name);
const char *body_sql(Json *fields, const char *name);

/* A list, which may be NULL, and the fields of one of its nodes. */
int body_count(Json *list);
Json *body_item(Json *list, int position);
