#include "export/export.h"

#include "base/text.h"

static const struct export_format *const formats[] = {
    &folded_format, &html_format, &pprof_format, &trace_format, &llvm_sample_format,
};

// Not .json, which could be any, nor .prof, which both Go and clang use.
static const struct {
    const char *suffix;
    const struct export_format *format;
} suffixes[] = {
    {".folded", &folded_format}, {".html", &html_format},   {".htm", &html_format},
    {".pprof", &pprof_format},   {".pb.gz", &pprof_format},
};

static const char *name_by_suffix(const char *path)
{
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++)
        if (text_ends_with(path, suffixes[i].suffix))
            return suffixes[i].format->name;
    return NULL;
}

struct error *export_format_find(const char *name, const char *path,
                                 const struct export_format **format)
{
    if (!name && path)
        name = name_by_suffix(path);
    SCOPED_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        *format = formats[i];
        if (name && text_equals(name, formats[i]->name))
            return NULL;
        buffer_add_format(&known, "%s%s", i ? ", " : "", formats[i]->name);
    }
    if (!name)
        return error_usage(
            "say which format with --to (%s), or name a file such as profile.html with -o",
            buffer_string(&known));
    return error_usage("\"%s\" is no format to export; choose from %s", name,
                       buffer_string(&known));
}
