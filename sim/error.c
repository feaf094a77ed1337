#include "sim/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_input(Error *error, Place place, const char *format, ...)
{
    int used = 0;
    if (place.file && place.line)
        used =
            snprintf(error->message, sizeof error->message, "%.500s:%d: ", place.file, place.line);
    else if (place.file)
        used = snprintf(error->message, sizeof error->message, "%.500s: ", place.file);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
    error->kind = ERROR_INPUT;
    return false;
}

bool error_failure(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = ERROR_FAILURE;
    return false;
}
