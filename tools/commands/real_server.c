#include "tools/commands/real_server.h"

#include <string.h>

bool real_server_installations(const Arguments *arguments, Installations *installations,
                               Error *error)
{
    Sentences bindirs = {0};

    for (int i = 0; i < arguments->given.count; i++)
        if (strcmp(arguments->given.items[i].option->name, "bindir") == 0)
            VECTOR_ADD(arguments->arena, bindirs) = arguments->given.items[i].value;
    return installations_find(arguments->arena, &bindirs, installations, error);
}
