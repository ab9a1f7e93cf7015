// What the ways of unwinding a stack share.
#pragma once

#include "code/frames/return_address.h"
#include "code/frames/unwind.h"
#include "code/image/imports.h"
#include "format/unwind/step.h"
#include "profile/stacks/chain_cache.h"
#include "profile/stacks/unwinder.h"

enum {
    RETURN_CACHE_BITS = 11,
    LINKAGE_CACHE_BITS = 13,
    FUNCTION_CACHE_BITS = 12,
    WINDOW_SIZE = 64,
    LINKAGE_BITS = 3,
    NOT_CUT = CUT_REASONS
};

// The site that a return address stands for, in one address space and for some time.
struct cached_return {
    runtime_address address;
    const struct address_space *space;
    uint64_t first_moment, last_moment;
    uint32_t site;     // NO_ID if no call can return there
    bool is_in_data;   // which a chain may be: simpleperf's have the bytecode of interpreted frames
    bool begins_stack; // no caller lies beyond it, whatever the stack holds
    bool is_linked;    // a chain of frame pointers is known to go on from it without a gap
};

// The linkage plus one at each byte of an aligned window of code; zero until it is known.
struct cached_linkage {
    uint64_t key;                // the image and the window's number in it
    uint64_t bits[LINKAGE_BITS]; // each word has one bit of that number for every byte
};

struct cached_function {
    image_offset start;
    uint64_t size;
    uint32_t image;
};

// What lies between an inner site and the outer one that follows it on a stack.
struct gap {
    enum gap_kind {
        GAP_CLOSED,        // the outer site calls the inner function itself
        GAP_FILLED,        // it calls the function of `site`, and that calls the inner one
        GAP_PARTLY_FILLED, // it calls the function of `site`, which has no call to the inner one
        GAP_UNKNOWN,       // it calls through a pointer or a stub
        GAP_AFTER_NO_CALL, // it is no call, so its address was probably data
    } kind;
    uint32_t site;
};

struct unwinder {
    struct stack_table *table;
    struct resolver *resolver;
    const struct image_set *images;

    const struct located_sample *located;
    id_list callers;      // sites, the innermost first
    uint32_t outer_stack; // the node of those beyond them

    MAP(struct known_rule {
        struct unwind_rule key;
        bool is_ordinary; // it reads only the ordinary registers
    }) rules;             // few differ
    MAP(struct {
        struct site_pair {
            uint32_t inner, outer;
        } key;
        struct gap gap;
    }) gaps;
    MAP(struct {
        struct site_pair key; // the starts of two functions
        uint32_t site;        // where the outer one calls the inner, or NO_ID
    }) calls;
    MAP(struct counted_calls {
        struct function_pair {
            struct image_function caller, callee;
            uint64_t caller_size;
        } key;
        size_t count;
        code_address return_address; // of the last
    }) counted_calls;
    MAP(struct {
        uint32_t key;
        uint64_t bias;
    }) last_biases; // by image: where it was last found to be mapped
    MAP(struct known_frame {
        uint32_t key; // a site
        uint32_t size;
        bool is_known;
    }) frame_sizes;
    VECTOR(runtime_address) last_frames; // where they ended, in the last copy of a stack
    struct decoder *decoder;             // for x86-64; NULL until it is needed
    struct imports imports;
    struct chain_cache chains;
    struct cached_return returns[1 << RETURN_CACHE_BITS];
    struct cached_linkage linkages[1 << LINKAGE_CACHE_BITS];
    struct cached_function functions[1 << FUNCTION_CACHE_BITS];
};

// The loaded image of a site, and its address there.
struct code_at {
    struct image *image;
    code_address address;
};

struct code_at unwinder_code_at(const struct unwinder *unwinder, struct place place);
struct code_at unwinder_code(const struct unwinder *unwinder, uint32_t site);

static inline struct site *unwinder_site(const struct unwinder *unwinder, uint32_t site)
{
    return &unwinder->table->sites.items[site];
}

static inline uint32_t unwinder_site_at(struct unwinder *unwinder, struct place place,
                                        bool is_return)
{
    return stack_table_site(
        unwinder->table,
        (struct site_key){.offset = place.offset, .image = place.image, .is_return = is_return});
}

static inline uint32_t unwinder_missing_caller(struct unwinder *unwinder)
{
    return stack_table_site(unwinder->table, SITE_OF_GAP);
}

// Where an address lay when the sample was taken.
struct place unwinder_place(struct unwinder *unwinder, enum processor_mode mode,
                            runtime_address address);

// The site of the very instruction at a user's address; NO_ID where no code is mapped.
uint32_t unwinder_exact_site(struct unwinder *unwinder, runtime_address address);

void unwinder_fill_return(struct unwinder *unwinder, struct cached_return *cached,
                          const struct address_space *space, runtime_address address);

static ALWAYS_INLINE struct cached_return *unwinder_return(struct unwinder *unwinder,
                                                           const struct address_space *space,
                                                           runtime_address address)
{
    uint64_t moment = unwinder->located->sample->moment;
    struct cached_return *cached =
        &unwinder->returns[hash_step(0, address) >> (64 - RETURN_CACHE_BITS)];
    if (UNLIKELY(cached->address != address || cached->space != space ||
                 moment < cached->first_moment || moment > cached->last_moment))
        unwinder_fill_return(unwinder, cached, space, address);
    return cached;
}

// The same for a user's return address that may be signed.
const struct cached_return *unwinder_signed_return(struct unwinder *unwinder,
                                                   runtime_address address);

bool unwinder_starts_threads(struct unwinder *unwinder, uint32_t site);
enum linkage unwinder_linkage(struct unwinder *unwinder, uint32_t site);

// NULL where there is none. Valid until the next is asked for.
const struct unwind_rule *unwinder_rule(struct unwinder *unwinder, uint32_t site);

// NULL if that of the sampled process is not known.
const struct calling_convention *unwinder_convention(const struct unwinder *unwinder,
                                                     struct place place);

bool find_function_bounds(struct image *image, code_address address, struct symbol *function);
struct gap unwinder_gap(struct unwinder *unwinder, uint32_t inner, uint32_t outer);

// Adds to the callers what lies between two sites. Adds nothing and is false if `outer` is no call.
bool unwinder_fill_gap(struct unwinder *unwinder, uint32_t inner, uint32_t outer);

// The site in `function`, which is in the image of `outer`, that calls `inner`. Where that is not
// one call, the function's first byte stands for all of it.
struct gap call_within(struct unwinder *unwinder, struct symbol function, uint32_t inner,
                       uint32_t outer);

// Fills in what the sample has of the user's registers.
void unwinder_read_registers(const struct unwinder *unwinder,
                             const struct calling_convention *convention,
                             struct machine_state *state);

static inline void unwinder_add_cut(struct unwinder *unwinder, unsigned cut)
{
    if (cut != NOT_CUT)
        vector_push(&unwinder->callers, stack_table_site(unwinder->table, site_of_cut(cut)));
}

// Starts to fetch what unwinding from that place will read first.
void expect_frame_pointers(struct unwinder *unwinder, struct place place);

// Each adds the callers of the innermost place in user code, and gives a cut_reason or NOT_CUT.
unsigned unwind_frame_pointers(struct unwinder *unwinder, struct place place, struct bytes returns,
                               bool is_at_limit);
unsigned unwind_stack_copy(struct unwinder *unwinder, uint32_t site, struct bytes returns,
                           bool is_at_limit);

// Adds the callers of `site` from the rest of a chain, which begins at the record that the frame
// pointer had there. Adds nothing and is false if the chain cannot be shown to go on from the site.
bool continue_by_frame_pointers(struct unwinder *unwinder, uint32_t site, struct bytes returns,
                                bool is_at_limit, bool may_be_frameless);

// For precise samples. The first turns the callers of the interrupted place into the sample's. The
// second takes callers that were unwound from the sample's place, and their cut, and gives the cut.
void join_sample_to_interrupt(struct unwinder *unwinder, struct place interrupted);
unsigned check_precise_unwinding(struct unwinder *unwinder, unsigned cut);

// Sets the frame pointer that the function at `site` has, if its instructions tell.
void unwinder_infer_frame_pointer(struct unwinder *unwinder, uint32_t site,
                                  const struct calling_convention *convention,
                                  struct stack_copy *stack, struct machine_state *state);

// Adds all callers of a sample whose chain was unwound before.
void read_unwound_chain(struct unwinder *unwinder);
