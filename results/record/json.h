/*
 * Results as values of json-c, which writes all the JSON that pgsim prints. A NULL value is JSON's
 * null. An object or list owns the values that are put in it.
 */
#pragma once

#include "results/record/run.h"

#include <glib.h>
#include <json-c/json_object.h>

typedef json_object Json;

typedef struct JsonMember {
    const char *name;
    Json *value;
} JsonMember;

/* JSON_OBJECT({"tps", json_number(tps)}, {"name", json_text(name)}) */
#define JSON_OBJECT(...) json_members((const JsonMember[]){__VA_ARGS__, {0}})
Json *json_members(const JsonMember *members);
void json_set(Json *object, const char *name, Json *value);
Json *json_pair(Json *first, Json *second);

/* Each of these gives null for NULL, or for a number that is not finite. */
Json *json_text(const char *text);
Json *json_number(double number);
Json *json_datum(Datum datum);

Json *json_sentences(const Sentences *sentences);
/* Leaves out a metric that is not finite. */
Json *json_metrics(const Metrics *metrics);
/* A point's value on each axis. */
Json *json_point(const Sweep *sweep, int position);

/* Each frees the value. The first writes it on one line; the second indents it, to g_free. */
void json_append(GString *out, Json *value);
char *json_document(Json *value);
