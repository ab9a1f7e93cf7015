#include "profile/traces/passages.h"

#include "code/image/function_names.h"
#include "code/names/name_suffix.h"
enum {
    LONGEST_RETPOLINE = 32 // in bytes, from its inner call to that call's target
};

void passage_book_deinit(struct passage_book *book)
{
    map_deinit(&book->passages);
    map_deinit(&book->functions);
    vector_deinit(&book->lengths);
    branch_probe_deinit(&book->probe);
    arena_deinit(&book->names);
}

static struct image *loaded(const struct passage_book *book, uint32_t id)
{
    struct image *image = image_set_get(book->images, id);
    image_load(image);
    return image;
}

static bool read_at(struct passage_book *book, struct place place, struct instruction *instruction)
{
    struct image *image = loaded(book, place.image);
    return branch_probe_read(&book->probe, image, image_address(image, place.offset), instruction);
}

struct found_function {
    uint32_t id;
    bool is_known, is_at_entry;
};

static struct found_function find_function(struct passage_book *book, struct place place)
{
    struct image *image = loaded(book, place.image);
    code_address address = image_address(image, place.offset);
    struct symbol symbol;
    if (!image_find_function(image, address, &symbol))
        return (struct found_function){
            map_intern(&book->functions, (struct traced_function_key){place.image})};

    const char *name = symbol.raw_name;
    size_t of_owner = name && image_has_name_suffixes(image) ? fragment_owner_length(name) : 0;
    size_t length = of_owner ? of_owner : name ? strlen(name) : 0;
    struct traced_function *function = map_entry(
        &book->functions,
        (struct traced_function_key){place.image, name ? hash_bytes(name, length) : symbol.start});
    if (!function->raw_name)
        function->raw_name = of_owner ? arena_copy(&book->names, name, length) : name;
    return (struct found_function){vector_index(&book->functions, function), true,
                                   !of_owner && address == symbol.start};
}

uint32_t passage_book_function(struct passage_book *book, struct place place)
{
    return find_function(book, place).id;
}

// Adds the lengths of the instructions from a run's start up to its source. False if they do not
// lead there.
static bool read_run(struct passage_book *book, struct place at, image_offset end)
{
    for (struct instruction instruction; at.offset < end; at.offset += instruction.length) {
        if (!read_at(book, at, &instruction) || instruction.flow == FLOW_JUMP ||
            instruction.flow == FLOW_RETURN)
            return false;
        vector_push(&book->lengths, instruction.length);
    }
    return at.offset == end;
}

static void list_instructions(struct passage_book *book, struct passage *passage)
{
    struct leg_key key = passage->key;
    passage->first_offset = key.from;
    passage->first_length = book->lengths.count;
    if (key.run_length != NO_RUN) {
        if (read_run(book, (struct place){key.from - key.run_length, key.from_image}, key.from))
            passage->first_offset -= key.run_length;
        else
            book->lengths.count = passage->first_length;
    }
    if (passage->transfer.kind != BRANCH_INTERRUPT)
        vector_push(&book->lengths, passage->transfer.length);
    passage->instruction_count = book->lengths.count - passage->first_length;
}

// A retpoline calls a place just ahead, which changes the return address and returns.
static uint8_t find_retpoline_exit(struct passage_book *book, struct leg_key key)
{
    struct instruction change, exit;
    if (key.to_image != key.from_image || key.to - key.from > LONGEST_RETPOLINE ||
        !read_at(book, (struct place){key.to, key.to_image}, &change) ||
        !read_at(book, (struct place){key.to + change.length, key.to_image}, &exit) ||
        change.flow != FLOW_NEXT || exit.flow != FLOW_RETURN)
        return 0;
    return key.to + change.length - key.from;
}

static void describe_source(struct passage_book *book, struct passage *passage,
                            struct place run_start)
{
    struct transfer *transfer = &passage->transfer;
    struct place from = {passage->key.from, passage->key.from_image};
    struct instruction source;
    if (transfer->kind != BRANCH_INTERRUPT && read_at(book, from, &source)) {
        bool is_paused = passage->key.to_image == NO_ID;
        transfer->kind = branch_kind_between(&source, transfer->is_from_kernel && !is_paused,
                                             transfer->is_to_kernel);
        transfer->length = transfer->kind == BRANCH_INTERRUPT ? 0 : source.length;
    }
    // Where only the way out of the kernel is recorded, the thread was last seen in its run.
    bool skips_kernel = transfer->is_from_kernel && run_start.image != NO_ID &&
                        run_start.image != from.image && !transfer->is_to_kernel;
    transfer->from_function = passage_book_function(book, skips_kernel ? run_start : from);
    if (!branch_is_jump(transfer->kind) || passage->key.to_image == NO_ID) {
        bool is_call = branch_is_call(transfer->kind) && transfer->length;
        transfer->site = stack_table_site(
            book->sites, (struct site_key){from.offset + (is_call ? transfer->length - 1 : 0),
                                           from.image, is_call});
    }
    list_instructions(book, passage);
}

static void describe_target(struct passage_book *book, struct passage *passage)
{
    struct transfer *transfer = &passage->transfer;
    struct leg_key key = passage->key;
    struct found_function function = find_function(book, (struct place){key.to, key.to_image});
    transfer->to_function = function.id;
    transfer->is_to_entry = function.is_at_entry;
    transfer->is_to_other_image = function.is_known && key.to_image != key.from_image;
    if (transfer->kind == BRANCH_CALL && !function.is_at_entry && function.is_known)
        transfer->retpoline_exit = find_retpoline_exit(book, key);
    bool is_return = transfer->kind == BRANCH_RETURN;
    if (is_return || transfer->kind == BRANCH_SYSTEM_RETURN || transfer->is_from_kernel)
        transfer->return_site = stack_table_site(
            book->sites, (struct site_key){key.to - is_return, key.to_image, is_return});
}

uint32_t passage_book_find(struct passage_book *book, struct leg_key key, bool is_from_kernel,
                           bool is_to_kernel, struct place run_start)
{
    size_t known = book->passages.count;
    uint32_t id = map_intern(&book->passages, key);
    if (id < known)
        return id;
    struct passage *passage = &book->passages.items[id];
    struct transfer *transfer = &passage->transfer;
    *transfer =
        (struct transfer){key.kind, .is_from_kernel = is_from_kernel, .is_to_kernel = is_to_kernel};
    if (key.from_image != NO_ID)
        describe_source(book, passage, run_start);
    if (key.to_image != NO_ID)
        describe_target(book, passage);
    passage->changes_stack = !branch_is_jump(transfer->kind) || key.to_image == NO_ID ||
                             transfer->from_function != transfer->to_function;
    return id;
}

void passage_count_legs(const struct passage_book *book, const struct passage *passage,
                        uint32_t event, const struct branch_tally *tally,
                        struct branch_table *table)
{
    struct leg_key key = passage->key;
    if (key.from_image == NO_ID)
        return;
    key.event = event;
    key.kind = passage->transfer.kind;
    if (key.kind == BRANCH_INTERRUPT) {
        if (passage->instruction_count) {
            image_offset last =
                key.from -
                book->lengths.items[passage->first_length + passage->instruction_count - 1];
            struct leg_key run = {last, 0, key.from_image, NO_ID, last - passage->first_offset,
                                  event};
            map_entry(&table->legs, run)->tally.count += tally->count;
        }
        key.run_length = NO_RUN;
    }
    branch_tally_add(&map_entry(&table->legs, key)->tally, tally);
}
