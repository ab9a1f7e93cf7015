// A region belongs to the function that hands its address to the runtime. Both come from one source
// file, so that function lies near.
#include "code/flow/parallel_region.h"

#include "base/error.h"
#include "base/text.h"
#include "code/flow/flow.h"
#include "code/names/name_suffix.h"

enum {
    MAX_NEIGHBOURS = 32, // on each side
    MAX_PADDING = 64,
    MAX_NESTING = 8
};

static const char *kind_of_region(const char *raw_name)
{
    static const char *const kinds[] = {".omp_outlined", ".omp_task_entry"};
    for (size_t i = 0; raw_name && raw_name[0] == '.' && i < ARRAY_LENGTH(kinds); i++)
        if (text_starts_with(raw_name, kinds[i]))
            return kinds[i];
    return NULL;
}

// x86 code that is linked to a fixed address has it as an operand.
static bool has_immediate(struct image *image, const struct instruction *instruction,
                          code_address address)
{
    struct bytes bytes = instruction_bytes(image, instruction);
    for (size_t at = 1; address > UINT16_MAX && at + sizeof(uint32_t) <= bytes.size; at++)
        if (load_u32(bytes.data + at, false) == address)
            return true;
    return false;
}

static bool refers_to(struct flow_reader *reader, struct image *image, struct symbol function,
                      code_address address)
{
    SCOPED_FLOW_GRAPH struct flow_graph graph = {0};
    flow_read(reader, function, NULL, &graph);
    vector_each(instruction, &graph.instructions) {
        if (instruction->has_reference ? instruction->reference == address
            : instruction->has_target  ? instruction->target == address
                                       : has_immediate(image, instruction, address))
            return true;
    }
    return false;
}

static bool step_to_neighbour(struct image *image, bool is_forward, struct symbol *function)
{
    struct symbol from = *function;
    for (unsigned gap = 0; gap < MAX_PADDING; gap++)
        if (image_find_function(
                image, is_forward ? from.start + from.size + gap : from.start - 1 - gap, function))
            return true;
    return false;
}

// A function comes before its regions, and before the callers that it was inlined into. So the
// nearest function before it that takes its address is the one, and else the nearest after it.
//
//     solve              lea .omp_outlined.(%rip),%rdx      taken
//     .omp_outlined.
//     main               the same instruction, where solve was inlined
static bool find_user(struct flow_reader *reader, struct image *image, struct symbol region,
                      struct symbol *user)
{
    for (int is_forward = 0; is_forward <= 1; is_forward++) {
        *user = region;
        for (unsigned i = 0; i < MAX_NEIGHBOURS && step_to_neighbour(image, is_forward, user); i++)
            if (refers_to(reader, image, *user, region.start))
                return true;
    }
    return false;
}

static bool find_owner(struct image *image, struct symbol region, struct symbol *owner)
{
    struct flow_reader *reader = NULL;
    error_destroy(flow_reader_create(image, &reader));
    *owner = region;
    bool is_found = reader;
    for (unsigned i = 0; is_found && i < MAX_NESTING && kind_of_region(owner->raw_name); i++)
        is_found = find_user(reader, image, *owner, owner);
    flow_reader_destroy(reader);
    return is_found && owner->raw_name && !kind_of_region(owner->raw_name);
}

bool name_parallel_region(struct image *image, struct symbol region, struct buffer *raw_name)
{
    const char *kind = kind_of_region(region.raw_name);
    struct symbol owner;
    if (!kind || !find_owner(image, region, &owner))
        return false;
    struct bytes written = written_raw_name(owner.raw_name);
    buffer_add_bytes(raw_name, written);
    buffer_add_string(raw_name, kind);
    const char *number = strrchr(region.raw_name, '.');
    if (number[1] >= '0' && number[1] <= '9')
        buffer_add_string(raw_name, number);
    return true;
}
