// dump_accesses FILE: for each function whose address is on a line of the input, prints a line of
// tab-separated facts for each instruction that touches memory or makes a named result.
#include "code/files/finder.h"
#include "code/image/debug_info.h"
#include "code/variables/access_names.h"
#include "isa/operands.h"

#include <inttypes.h>
#include <stdio.h>

static void print_function(struct image *image, struct decoder *decoder,
                           const struct flow_graph *graph)
{
    struct loop_forest loops;
    loops_find(graph, NULL, NULL, &loops);
    struct access_names *names = access_names_create(image, graph, &loops, NULL, 1);
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        const struct instruction *instruction = &graph->instructions.items[i];
        struct operands operands = {0};
        if (instruction->flow != FLOW_INVALID)
            decoder_operands(decoder, instruction_bytes(image, instruction), instruction->address,
                             &operands);
        const char *result = operands.result ? register_name_at(names, i, operands.result) : NULL;
        if (!operands_touch_memory(&operands) && !result)
            continue;
        struct access_name name = access_name_of(names, i);
        struct source_position at = debug_info_line(image, instruction->address);
        printf("%" PRIx64 "\t%s\t%u\t%s\t%u\t%u\t%s\t%s\n", instruction->address, at.file ?: "",
               at.line, operands_touch_memory(&operands) ? name.text ?: "?" : "", name.size,
               name.holder_size, name.holder_type ?: "", result ?: "");
    }
    access_names_destroy(names);
    loop_forest_deinit(&loops);
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    struct search_paths paths = {0};
    struct host host = {0};
    struct finder *finder = finder_create(&paths);
    struct image *image =
        image_create(&(struct image_origin){IMAGE_FILE, words[1], .host = &host}, finder);
    image_load(image);
    struct flow_reader *reader = NULL;
    struct decoder *decoder = NULL;
    if (flow_reader_create(image, &reader) ||
        decoder_create(image_architecture(image), SYNTAX_NONE, &decoder))
        return 1;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        struct symbol function = {0};
        SCOPED_FLOW_GRAPH struct flow_graph graph = {0};
        if (image_find_function(image, strtoull(line, NULL, 16), &function) &&
            flow_read(reader, function, NULL, &graph))
            print_function(image, decoder, &graph);
    }
    decoder_destroy(decoder);
    flow_reader_destroy(reader);
    image_destroy(image);
    finder_destroy(finder);
    return 0;
}
