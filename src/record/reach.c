#include "record/reach.h"

#include <ctype.h>
#include <elf.h>

enum {
    LONGEST_PADDING = 64,
    LONGEST_PLAIN_ENTRY = 128,
    LONGEST_PROLOGUE_LEAD = 16,
    ENTRY_ALIGNMENT = 16,
    MAX_FAILED_ENTRIES = 8,
    SHORTEST_TEXT = 8
};

struct span {
    uint32_t offset, size;
};

// What one walk has marked, so that it can be taken back.
struct walk {
    VECTOR(struct span) marked;
    id_list pending;
    bool has_failed; // it came to something that is no instruction
};

// Zeros decode on x86, but no compiler writes `add %al,(%rax)`.
static bool decode_at(const struct code_window *window, size_t offset,
                      struct instruction *instruction)
{
    struct bytes code = bytes_from(window->bytes, offset);
    if (!code.size)
        return false;
    decoder_decode(window->decoder, code, window->start + offset, instruction);
    return instruction->flow != FLOW_INVALID && instruction->length <= code.size &&
           !(instruction->length == 2 && !code.data[0] && !code.data[1]);
}

static bool is_unmarked(const struct code_window *window, size_t offset, size_t size)
{
    for (size_t i = offset; i < offset + size; i++) {
        if (window->marks[i] != MARK_NONE)
            return false;
    }
    return true;
}

static void mark(struct code_window *window, size_t offset, size_t size)
{
    memset(window->marks + offset, MARK_BODY, size);
    window->marks[offset] = MARK_START;
}

static void take_back(struct code_window *window, struct walk *walk, size_t kept)
{
    for (; walk->marked.count > kept; walk->marked.count--) {
        struct span span = *vector_last(&walk->marked);
        memset(window->marks + span.offset, MARK_NONE, span.size);
    }
}

// Follows one straight run. What comes after a call that never returns may be data; if that leads
// into nonsense, all since the call is taken back.
static void walk_run(struct code_window *window, struct walk *walk, size_t offset)
{
    size_t sure = walk->marked.count, sure_pending = walk->pending.count;
    bool is_after_call = false;
    for (struct instruction instruction = {0}; !flow_ends(instruction.flow);
         offset += instruction.length) {
        if (offset >= window->bytes.size || window->marks[offset] != MARK_NONE)
            return;
        if (!decode_at(window, offset, &instruction) ||
            !is_unmarked(window, offset, instruction.length)) {
            walk->has_failed |= !is_after_call;
            walk->pending.count = sure_pending;
            take_back(window, walk, sure);
            return;
        }
        mark(window, offset, instruction.length);
        vector_push(&walk->marked, (struct span){offset, instruction.length});
        uint64_t target = instruction.target - window->start;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_SYSTEM_CALL) {
            sure = walk->marked.count;
            sure_pending = walk->pending.count;
            is_after_call = true;
            if (instruction.has_target)
                map_entry(window->entries, instruction.target);
        } else if (instruction.has_target && target < window->bytes.size) {
            vector_push(&walk->pending, target);
        }
    }
}

static void walk_from(struct code_window *window, struct walk *walk, size_t offset)
{
    vector_push(&walk->pending, offset);
    while (walk->pending.count)
        walk_run(window, walk, walk->pending.items[--walk->pending.count]);
}

static void walk_deinit(struct walk *walk)
{
    vector_deinit(&walk->marked);
    vector_deinit(&walk->pending);
}

// Keeps what a supposed entry leads to, unless some of that is no code.
static bool try_entry(struct code_window *window, size_t offset)
{
    SCOPED(walk_deinit) struct walk walk = {0};
    walk_from(window, &walk, offset);
    if (walk.has_failed)
        take_back(window, &walk, 0);
    return !walk.has_failed;
}

static bool is_prologue(const struct code_window *window, size_t offset)
{
    static const struct {
        uint16_t machine;
        uint8_t size;
        const char *bytes;
    } prologues[] = {
        {EM_X86_64, 4, "\xf3\x0f\x1e\xfa"},             // endbr64
        {EM_X86_64, 4, "\x55\x48\x89\xe5"},             // push %rbp; mov %rsp,%rbp
        {EM_X86_64, 4, "\x55\x48\x8b\xec"},             // the same, in the other encoding
        {EM_X86_64, 4, "\x55\x48\x83\xec"},             // push %rbp; sub $N,%rsp
        {EM_X86_64, 5, "\x55\x41\x57\x41\x56"},         // push %rbp, %r15, %r14
        {EM_X86_64, 7, "\x89\x84\x24\x00\xc0\xfe\xff"}, // HotSpot's test of the stack
        {EM_386, 3, "\x55\x89\xe5"},                    // push %ebp; mov %esp,%ebp
        {EM_AARCH64, 4, "\x3f\x23\x03\xd5"},            // paciasp
        {EM_AARCH64, 4, "\xfd\x7b\xbf\xa9"},            // stp x29, x30, [sp, #-16]!
    };
    struct bytes code = bytes_from(window->bytes, offset);
    for (size_t i = 0; i < ARRAY_LENGTH(prologues); i++) {
        if (prologues[i].machine == window->architecture.machine &&
            code.size >= prologues[i].size && code.data[0] == (uint8_t)prologues[i].bytes[0] &&
            memcmp(code.data, prologues[i].bytes, prologues[i].size) == 0)
            return true;
    }
    return false;
}

static bool holds_text(struct bytes bytes)
{
    size_t run = 0;
    for (size_t i = 0; i < bytes.size && run < SHORTEST_TEXT; i++)
        run = isascii(bytes.data[i]) && isprint(bytes.data[i]) ? run + 1 : 0;
    return run == SHORTEST_TEXT;
}

// A function without a prologue: a few instructions that come after padding and run straight on
// into known code.
static bool is_plain_entry(const struct code_window *window, size_t offset, size_t known)
{
    const uint8_t *start = window->bytes.data + offset, int3 = 0xcc;
    if ((window->start + offset) % ENTRY_ALIGNMENT || known - offset > LONGEST_PLAIN_ENTRY ||
        (offset >= 4 && start[-1] != int3 && load_u32(start - 4, false) != 0) ||
        holds_text((struct bytes){start, known - offset}))
        return false;
    struct instruction instruction;
    while (offset < known && decode_at(window, offset, &instruction) &&
           !flow_ends(instruction.flow))
        offset += instruction.length;
    return offset == known;
}

// Looks back from the sample at `hit` for the function's entry.
static void find_entry(struct code_window *window, size_t hit)
{
    size_t known = hit, limit = 0, failures = 0;
    for (size_t offset = hit + 1; offset-- > limit && failures < MAX_FAILED_ENTRIES;) {
        __auto_type entry = map_find(window->entries, window->start + offset);
        if (window->marks[offset] == MARK_SAVED || (entry && window->marks[offset] == MARK_START))
            return;
        if (entry && entry->size && entry->size <= hit - offset)
            return; // another function's
        bool is_new = window->marks[offset] == MARK_NONE;
        bool is_opening = is_prologue(window, offset);
        if (is_new && (entry || is_opening || is_plain_entry(window, offset, known))) {
            if (!try_entry(window, offset))
                failures++;
            else if (entry || !is_opening)
                return;
        }
        if (window->marks[offset] == MARK_START)
            known = offset;
        if (window->marks[offset] == MARK_START && is_opening) // one may follow another
            limit = offset - MINIMUM(offset, LONGEST_PROLOGUE_LEAD);
    }
}

// The no-ops that align a loop would otherwise cut a function in two. Those that align a function
// would pass for its beginning.
static void mark_padding(struct code_window *window)
{
    for (size_t start = 1; start < window->bytes.size; start++) {
        if (window->marks[start] != MARK_NONE || window->marks[start - 1] == MARK_NONE)
            continue;
        size_t end = start;
        struct instruction instruction;
        while (end - start < LONGEST_PADDING && decode_at(window, end, &instruction) &&
               (instruction.traits & TRAIT_PADDING) && is_unmarked(window, end, instruction.length))
            end += instruction.length;
        if (end > start && end < window->bytes.size && window->marks[end] != MARK_NONE &&
            !is_prologue(window, end))
            mark(window, start, end - start);
    }
}

void reach_function(struct code_window *window, runtime_address address)
{
    SCOPED(walk_deinit) struct walk walk = {0};
    walk_from(window, &walk, address - window->start);
    if (!walk.marked.count)
        return;
    find_entry(window, address - window->start);
    mark_padding(window);
}

size_t size_of_call_before(struct decoder *decoder, struct bytes before)
{
    // By how common they are, since the end of one x86 instruction can look like a shorter one.
    static const uint8_t sizes[] = {5, 4, 6, 7, 3, 2};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes) && sizes[i] <= before.size; i++) {
        struct instruction instruction;
        decoder_decode(decoder, bytes_from(before, before.size - sizes[i]), 0, &instruction);
        if (instruction.flow == FLOW_CALL && instruction.length == sizes[i])
            return sizes[i];
    }
    return 0;
}
