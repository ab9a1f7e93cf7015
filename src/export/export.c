// What several formats need.
#include "export/export.h"

#include "base/text.h"
#include "view/info.h"

#include <isa-l/igzip_lib.h>

// Periods of 250, 250, 250 are given as 3 samples; 100, 400, 250 as their sum.
bool export_counts_samples(const struct selection *selection, enum export_weight weight)
{
    const struct series *series = &selection->series.items[0];
    if (weight != WEIGHT_AUTO)
        return weight == WEIGHT_SAMPLES;
    return !series->total.samples ||
           series->total.period / series->total.samples == series->largest_period;
}

const char *export_title(struct page *page, const struct recording *recording,
                         const struct export_request *request)
{
    const struct input *input = recording->inputs.items[0];
    const char *command = view_command(page, input, request->shows_arguments);
    // The command begins with the recorder, whose folder is of no interest.
    const char *slash = command ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    const char *title = slash ? slash + 1 : command ? command : path_base_name(input_name(input));
    size_t others = recording->inputs.count - 1;
    return others ? arena_format(&page->arena, "%s, and %s", title,
                                 page_count(page, others, "more recording"))
                  : title;
}

struct error *export_gzipped(struct output *output, const struct buffer *plain)
{
    enum {
        PIECE_SIZE = 256 << 10
    };
    if (plain->count > INT32_MAX)
        return error_create(
            "the export is over 2 GiB, which its readers cannot open; choose fewer samples");
    SCOPED_FREE struct isal_zstream *stream = allocate(1, sizeof *stream);
    SCOPED_FREE uint8_t *tables = allocate(ISAL_DEF_LVL1_DEFAULT, 1);
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = tables;
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_GZIP;
    stream->next_in = (uint8_t *)plain->items;
    stream->avail_in = plain->count;
    stream->end_of_stream = true;
    struct buffer *packed = &output->buffer;
    while (stream->internal_state.state != ZSTATE_END) {
        vector_reserve(packed, packed->count + PIECE_SIZE);
        stream->next_out = (uint8_t *)packed->items + packed->count;
        stream->avail_out = PIECE_SIZE;
        if (isal_deflate(stream) != COMP_OK)
            return error_create("cannot compress the profile");
        packed->count += PIECE_SIZE - stream->avail_out;
        output_flush(output);
    }
    return NULL;
}
