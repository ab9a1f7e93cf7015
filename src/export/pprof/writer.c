#include "export/pprof/writer.h"

#include "base/utf8.h"

uint64_t pprof_string_id(struct pprof_writer *writer, const char *text)
{
    text = text ? text : "";
    size_t known = writer->string_ids.count;
    uint32_t id = map_intern(&writer->string_ids, string_pool_add_string(&writer->strings, text));
    if (id < known)
        return id;
    // Readers refuse a string that is not UTF-8.
    SCOPED_BUFFER struct buffer valid = {0};
    utf8_add_harmless(&valid, text, strlen(text));
    protobuf_move_in(&writer->whole, PROFILE_STRING, &valid);
    return id;
}

void pprof_add_string(struct pprof_writer *writer, struct buffer *message, unsigned field,
                      const char *text)
{
    protobuf_add_number(message, field, pprof_string_id(writer, text));
}
