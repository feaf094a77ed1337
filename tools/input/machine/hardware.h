/* The catalogue in scenarios/hardware/, and the costs that follow from a machine's data sheet. */
#pragma once

#include "models/machine/profile.h"
#include "results/record/likely.h"
#include "tools/input/files.h"
#include "tools/input/machine/costs.h"

typedef enum Part {
    PART_PROCESSOR,
    PART_STORAGE,
    PART_COSTS,     /* those that all machines share */
    PART_PARAMETER, /* of the joint fit */
    PART_FITTED,    /* its result */
} Part;

/* The catalogue's map of all such parts, and one of them; NULL if none has that name. */
const Node *hardware_parts(Files *files, Part part);
const Entry *hardware_part(Files *files, Part part, const char *name);

/* For a name that no such part has. Returns false. */
bool hardware_refuse(Arena *arena, Files *files, Part part, const Node *name, Error *error);

typedef enum Hosting { HOSTING_BY_STORAGE, HOSTING_BARE, HOSTING_VIRTUAL } Hosting;

typedef struct DataSheet {
    const Entry *processor, *storage;
    double clock; /* in GHz; 0 for the family's usual one */
    Hosting hosting;
    bool has_typical_shape; /* no profile has changed the family's yet */
    const Node *factors;    /* by parameter */
    int draw;               /* 0 for the costs as they are */
} DataSheet;

/* Derives each of the profile's costs that is NAN, from its shape and the sheet. */
bool hardware_derive(Arena *arena, Files *files, const DataSheet *sheet, MachineProfile *profile,
                     Error *error);

/* The cross-validated errors of the built-in fit. */
ModelErrors hardware_errors(Files *files);

/* The draws over which a search says how far its answer moves. */
enum { COST_DRAWS = 6 };

/* A number of the catalogue's, in the units of its dimension. */
double hardware_number(const Node *map, const char *key);
