#include "ingest/pt/memory.h"

#ifdef HAVE_LIBIPT

// Of address space, most of which is never touched.
#define MOST_MAPPED (UINT64_C(16) << 30)

void traced_memory_deinit(struct traced_memory *memory)
{
    vector_each(view, &memory->views)
        memory->ipt->image_free(view->image);
    memory->ipt->iscache_free(memory->sections);
    map_deinit(&memory->views);
    map_deinit(&memory->offered);
    branch_probe_deinit(&memory->probe);
}

struct found_code {
    struct resolved_range range;
    struct image *image;
    code_address address;
    struct bytes bytes;
};

static struct found_code find_code(struct traced_memory *memory, runtime_address address)
{
    struct memory_view *view = memory->view;
    const struct address_space *space =
        (int64_t)address < 0 ? &memory->trace->input->timeline.kernel : view->key;
    struct found_code code = {*resolver_range(&memory->resolver, space, address, memory->moment)};
    view->first_moment = MAXIMUM(view->first_moment, code.range.validity.first_moment);
    view->last_moment = MINIMUM(view->last_moment, code.range.validity.last_moment);
    code.image = image_set_get(memory->trace->images, code.range.image);
    image_load(code.image);
    code.address = image_address(code.image, address - code.range.bias);
    code.bytes = image_bytes(code.image, code.address);
    return code;
}

static void offer_section(struct traced_memory *memory, const struct found_code *code)
{
    const struct validity *range = &code->range.validity;
    const char *path = image_code_path(code->image);
    size_t known = memory->offered.count;
    if (!path || image_origin(code->image)->kind != IMAGE_FILE ||
        map_intern(&memory->offered,
                   (struct offered_range){memory->view->number, range->first_address}) < known)
        return;
    int section = memory->ipt->iscache_add_file(
        memory->sections, path, range->first_address - code->range.bias,
        range->last_address - range->first_address + 1, range->first_address);
    if (section > 0)
        memory->ipt->image_add_cached(memory->view->image, memory->sections, section, NULL);
}

static int read_memory(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t address,
                       void *context)
{
    (void)asid;
    struct found_code code = find_code(context, address);
    if (!code.bytes.size)
        return -pte_nomap;
    offer_section(context, &code);
    size = MINIMUM(size, code.bytes.size);
    memcpy(buffer, code.bytes.data, size);
    return (int)size;
}

void traced_memory_show(struct traced_memory *memory, struct pt_block_decoder *decoder,
                        const struct address_space *space, uint64_t moment)
{
    const struct ipt *ipt = memory->ipt;
    if (!memory->sections) {
        memory->sections = ipt->iscache_alloc(NULL);
        ipt->iscache_set_limit(memory->sections, MOST_MAPPED);
    }
    struct memory_view *view = memory->view = map_entry(&memory->views, space);
    memory->moment = moment;
    struct pt_image *stale = NULL;
    if (!view->image || moment < view->first_moment || moment > view->last_moment) {
        stale = view->image;
        *view = (struct memory_view){.key = space,
                                     .image = ipt->image_alloc(NULL),
                                     .number = ++memory->view_count,
                                     .first_moment = 0,
                                     .last_moment = UINT64_MAX};
        ipt->image_set_callback(view->image, read_memory, memory);
    }
    if (decoder)
        ipt->blk_set_image(decoder, view->image);
    ipt->image_free(stale);
}

bool traced_memory_has_code(struct traced_memory *memory, runtime_address address)
{
    return find_code(memory, address).bytes.size;
}

bool traced_memory_read(struct traced_memory *memory, runtime_address address,
                        struct instruction *instruction)
{
    struct found_code code = find_code(memory, address);
    if (!branch_probe_read(&memory->probe, code.image, code.address, instruction))
        return false;
    instruction->address = address;
    instruction->target += address - code.address;
    return true;
}

void traced_memory_learn(struct traced_memory *memory, struct known_instruction *known,
                         runtime_address address)
{
    struct instruction instruction;
    *known = (struct known_instruction){
        .address = address, .view = memory->view->number, .length = 0, .kind = BRANCH_UNKNOWN};
    if (traced_memory_read(memory, address, &instruction)) {
        known->length = instruction.length;
        known->kind = branch_kind_of(&instruction);
    }
}

#endif
