// A perf map, and the assembly text that Mesa writes beside it, as a source.
#include "base/lines.h"
#include "base/text.h"
#include "format/jit/map_asm.h"
#include "ingest/jit/source.h"

#include <inttypes.h>

enum {
    COUNTED_SIZE = 64 << 10
};

// Blocks are in the map's order, but the map may have other compilers' lines between theirs.
static void add_assembly(struct generated_code *code, struct bytes text)
{
    struct asm_block block;
    bool has_block = asm_next_block(&text, &block);
    vector_each(own, &code->compilations) {
        struct perf_map_line line = {
            .start = own->start, .size = own->size, .name = {own->name, own->name_length}};
        unsigned base = has_block ? asm_block_base(&block, &line) : 0;
        if (!base)
            continue;
        uint64_t size = asm_block_size(&block, base, own->size);
        if (block.lines.size && block.lines.size <= UINT32_MAX && size <= UINT32_MAX &&
            own->start + size > own->start) {
            own->form = FORM_TEXT;
            own->size = size;
            own->text = block.lines.data;
            own->count = block.lines.size;
            own->text_base = base;
        }
        has_block = asm_next_block(&text, &block);
    }
}

// Goes by the first lines, and errs on the high side, since growing a large table is slow.
static size_t estimate_line_count(struct bytes text)
{
    size_t count = 0;
    for (struct bytes start = bytes_slice(text, 0, COUNTED_SIZE); start.size;)
        count += take_line(&start).size > 0;
    return count * (1 + (text.size + text.size / 4) / COUNTED_SIZE);
}

struct jit_source *jit_read_map(const struct jit_reading *reading,
                                const struct jit_process *process)
{
    if (!process->map.path)
        return NULL;
    struct jit_source *source = jit_source_create(reading->input);
    vector_reserve(&source->code.compilations, estimate_line_count(process->map.bytes));
    struct perf_map_reader reader = perf_map_reader_over(process->map.bytes);
    for (struct perf_map_line line; perf_map_next(&reader, &line);)
        vector_push(&source->code.compilations, (struct compilation){.start = line.start,
                                                                     .size = line.size,
                                                                     .name_length = line.name.size,
                                                                     .name = line.name.data});
    if (reader.bad_lines)
        notes_add(&reading->catalog->notes, NOTE_DAMAGED_FILE, 0,
                  "%s: left out %" PRIu64 " line%s that did not read START SIZE NAME, in hex; "
                  "check what wrote the file",
                  process->map.path, reader.bad_lines, plural_ending(reader.bad_lines));
    add_assembly(&source->code, process->assembly.bytes);
    jit_source_map_timeless(source);
    return source;
}
