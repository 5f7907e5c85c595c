#include "base/error.h"

#include "base/text.h"

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->message[0] = '\0';
    text_append_va(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

bool error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_append_va(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    return false;
}

bool error_no_memory(struct error *error)
{
    return error_set(error, "out of memory");
}
