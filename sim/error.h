/* Errors with a place and a remedy. Library code fills one in and returns false (or NULL). */
#pragma once

#include "sim/base.h"

/* Where in the user's input something stands. */
typedef struct Place {
    const char *file; /* or a command-line option, such as "--set"; NULL if there is no place */
    int line;         /* from 1; 0 if there is none */
} Place;

/* The values are the command's exit statuses. */
typedef enum ErrorKind { ERROR_NONE = 0, ERROR_FAILURE = 1, ERROR_INPUT = 2 } ErrorKind;

typedef struct Error {
    ErrorKind kind;
    char message[4096]; /* "FILE:LINE: what is wrong; what to do", on a line for each fault */
} Error;

/* The user's input is at fault. The text reads "what is wrong; what to do". Returns false. */
bool error_input(Error *error, Place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* Anything else went wrong. Returns false. */
bool error_failure(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
