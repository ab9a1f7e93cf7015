#include "base/error.h"

#include "base/memory.h"

static struct error *create(bool is_usage, const char *format, va_list arguments)
{
    struct error *error = allocate(1, sizeof *error);
    *error = (struct error){string_vformat(format, arguments), is_usage};
    return error;
}

struct error *error_create(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create(false, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = create(true, format, arguments);
    va_end(arguments);
    return error;
}

struct error *error_about(const char *subject, struct error *error)
{
    if (error) {
        SCOPED_FREE char *cause = error->message;
        error->message = string_format("%s: %s", subject, cause);
    }
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
