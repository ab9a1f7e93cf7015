// Prints the flow graph and loops of functions, each as a line of JSON.
//
//     dump_flow [brief] [no-source] BINARY
//
// Each line of standard input has an address in a function and then any that are known to start an
// instruction, in hexadecimal. `brief` leaves the instructions out.
#include "base/text.h"
#include "code/files/finder.h"
#include "code/flow/loops.h"

#include <inttypes.h>
#include <stdio.h>

static code_address address_of(const struct flow_graph *graph, uint32_t instruction)
{
    return graph->instructions.items[instruction].address;
}

static void print_span(const char *name, const struct flow_graph *graph,
                       const struct loop_forest *forest, struct loop_span span)
{
    printf("\"%s\":[", name);
    for (uint32_t i = 0; i < span.count; i++) {
        const struct flow_block *block =
            &graph->blocks.items[forest->members.items[span.first + i]];
        printf("%s%" PRIu64, i ? "," : "", address_of(graph, flow_block_last(block)));
    }
    printf("],");
}

static void print_loops(const struct flow_graph *graph, const struct loop_forest *forest)
{
    printf("\"loops\":[");
    vector_each(loop, &forest->loops) {
        const struct loop_body *body = &loop->total;
        printf("%s{", loop == forest->loops.items ? "" : ",");
        printf("\"statement\":%" PRIu64 ",\"inlined\":%u,", loop->statement,
               loop->location.scope ? loop->location.scope->depth : 0);
        print_span("latches", graph, forest, loop->latches);
        print_span("exits", graph, forest, loop->exits);
        printf("\"header\":%" PRIu64 ",\"depth\":%u,\"irreducible\":%d,\"line\":%u,"
               "\"instructions\":%u,\"own_instructions\":%u,\"floats\":%u,\"divisions\":%u,"
               "\"atomics\":%u,\"calls\":%u,\"vector_bits\":%u}",
               loop_header_address(graph, loop), loop->depth, loop->is_irreducible,
               loop->location.position.line, body->instructions, loop->own.instructions,
               body->floats, body->divisions, body->atomics, body->calls,
               loop_body_vector_bits(body));
    }
    printf("],");
}

static void print_tables(const struct flow_graph *graph)
{
    printf("\"tables\":[");
    vector_each(table, &graph->tables) {
        printf("%s[", table == graph->tables.items ? "" : ",");
        for (uint32_t i = 0; i < table->case_count; i++)
            printf("%s%" PRIu64, i ? "," : "",
                   address_of(graph, graph->cases.items[table->first_case + i]));
        printf("]");
    }
    printf("],");
}

// Each is [address, is valid, target or reference, instruction jumped to, never returns].
static void print_instructions(const struct flow_graph *graph)
{
    printf("\"instructions\":[");
    vector_each(instruction, &graph->instructions) {
        const struct flow_step *step =
            &graph->steps[vector_index(&graph->instructions, instruction)];
        printf("%s[%" PRIu64 ",%d,%" PRIu64 ",%" PRIu64 ",%d]", step == graph->steps ? "" : ",",
               instruction->address, instruction->flow != FLOW_INVALID,
               instruction->has_target ? instruction->target : instruction->reference,
               step->target == NO_ID ? 0 : address_of(graph, step->target), step->never_returns);
    }
    printf("],");
}

// Where code starts that the entry does not lead to, apart from padding.
static void print_unreached(const struct flow_graph *graph)
{
    const char *separator = "";
    printf("\"unreached\":[");
    vector_each(block, &graph->blocks) {
        for (uint32_t i = block->first_instruction;
             !block->is_reachable && i <= flow_block_last(block); i++) {
            const struct instruction *instruction = &graph->instructions.items[i];
            if (!(instruction->traits & TRAIT_PADDING) && instruction->flow != FLOW_TRAP) {
                printf("%s%" PRIu64, separator, instruction->address);
                separator = ",";
                break;
            }
        }
    }
    printf("],");
}

static void print_function(const struct flow_graph *graph, const struct loop_forest *forest,
                           bool is_whole)
{
    printf("{\"parts\":[");
    vector_each(part, &graph->parts)
        printf("%s%" PRIu64, part == graph->parts.items ? "" : ",", part->symbol.start);
    printf("],");
    print_tables(graph);
    print_loops(graph, forest);
    print_unreached(graph);
    if (is_whole)
        print_instructions(graph);
    size_t bytes = 0, size = 0;
    vector_each(instruction, &graph->instructions)
        bytes += instruction->length;
    vector_each(part, &graph->parts)
        size += part->symbol.size;
    printf("\"bytes\":%zu,\"size\":%zu,\"entry\":%" PRIu64 "}\n", bytes, size,
           graph->parts.count ? graph->parts.items[graph->main_part].symbol.start : 0);
}

static void answer(struct image *image, struct flow_reader *reader, char *line,
                   struct source_files *files, bool is_whole)
{
    struct symbol function = {0};
    image_find_function(image, strtoull(line, &line, 16), &function);
    SCOPED_VECTOR VECTOR(code_address) starts = {0};
    for (code_address start; (start = strtoull(line, &line, 16));)
        vector_push(&starts, start);
    SCOPED_FLOW_GRAPH struct flow_graph graph;
    SCOPED_LOOP_FOREST struct loop_forest forest;
    flow_read(reader, function, &(struct flow_hints){starts.items, starts.count}, &graph);
    loops_find(&graph, files ? image : NULL, files, &forest);
    print_function(&graph, &forest, is_whole);
}

int main(int count, char **words)
{
    if (count < 2)
        return 2;
    bool is_whole = true, has_source = true;
    for (int i = 1; i < count - 1; i++) {
        is_whole &= !text_equals(words[i], "brief");
        has_source &= !text_equals(words[i], "no-source");
    }
    struct search_paths paths = {0};
    struct host host = {0};
    struct finder *finder = finder_create(&paths);
    struct image *image =
        image_create(&(struct image_origin){IMAGE_FILE, words[count - 1], .host = &host}, finder);
    image_load(image);
    struct source_files *files = source_files_create(&paths);
    struct flow_reader *reader = NULL;
    struct error *error = flow_reader_create(image, &reader);
    for (char line[256]; !error && fgets(line, sizeof line, stdin);)
        answer(image, reader, line, has_source ? files : NULL, is_whole);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    int status = error != NULL;
    error_destroy(error);
    flow_reader_destroy(reader);
    source_files_destroy(files);
    image_destroy(image);
    finder_destroy(finder);
    return status;
}
