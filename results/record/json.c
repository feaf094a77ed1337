#include "results/record/json.h"

#include "results/record/text.h"

#include <math.h>

Json *json_members(const JsonMember *members)
{
    Json *object = json_object_new_object();
    for (; members->name; members++)
        json_set(object, members->name, members->value);
    return object;
}

void json_set(Json *object, const char *name, Json *value)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_object_object_add(object, valid, value);
}

Json *json_pair(Json *first, Json *second)
{
    Json *list = json_object_new_array();
    json_object_array_add(list, first);
    json_object_array_add(list, second);
    return list;
}

Json *json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

Json *json_number(double number)
{
    return isfinite(number) ? json_object_new_double_s(number, number_exact(number).text) : NULL;
}

Json *json_datum(Datum datum)
{
    if (datum.kind == DATUM_BOOLEAN)
        return json_object_new_boolean(datum.number != 0);
    return datum.kind == DATUM_TEXT ? json_text(datum.text) : json_number(datum.number);
}

Json *json_sentences(const Sentences *sentences)
{
    Json *list = json_object_new_array();
    for (int i = 0; i < sentences->count; i++)
        json_object_array_add(list, json_text(sentences->items[i]));
    return list;
}

Json *json_metrics(const Metrics *metrics)
{
    Json *object = json_object_new_object();
    for (int i = 0; i < metrics->count; i++)
        if (isfinite(metrics->items[i].value))
            json_set(object, metrics->items[i].name, json_number(metrics->items[i].value));
    return object;
}

Json *json_point(const Sweep *sweep, int position)
{
    Json *object = json_object_new_object();
    for (int axis = 0; axis < sweep->axes.count; axis++)
        json_set(object, sweep->axes.items[axis].name,
                 json_datum(sweep_value(sweep, position, axis)->datum));
    return object;
}

void json_append(GString *out, Json *value)
{
    g_string_append(out, json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(value);
}

char *json_document(Json *value)
{
    int style = JSON_C_TO_STRING_NOSLASHESCAPE | JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
    char *text = g_strconcat(json_object_to_json_string_ext(value, style), "\n", NULL);
    json_object_put(value);
    return text;
}
