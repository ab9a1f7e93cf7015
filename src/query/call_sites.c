#include "query/call_sites.h"

#include "base/text.h"
#include "query/code_kind.h"
#include "query/traversal.h"

struct site_traversal {
    struct traversal traversal;
    const struct frames *frames;
    bool *is_subject;
    bool *is_called_indirectly; // for each subject, whether some own caller is not its caller
    uint8_t *kinds_after;       // of each routine, one more than its code_kind once that is needed
    MAP(struct {
        uint32_t key; // a frame
        struct source_position position;
    }) positions;
    MAP(struct open_site {
        struct line_call {
            const char *file;
            uint32_t line, caller, callee, side;
        } key;
        uint32_t entered_at; // the depth, while it is on the stack
        bool is_real;        // somewhere not inlined
        struct cost total;
        uint64_t callee_samples;
    }) sites;
    VECTOR(struct step {
        uint32_t frame, sites[CALL_SIDES];
        uint64_t samples_below; // in the real calls that it makes
    }) path;
};

static struct source_position position_of(struct site_traversal *walk, uint32_t frame)
{
    size_t known = walk->positions.count;
    uint32_t id = map_intern(&walk->positions, frame);
    if (id < known)
        return walk->positions.items[id].position;
    const struct profile *profile = walk->frames->profile;
    const struct location *location =
        &profile->locations.items[walk->frames->frames.items[frame].location];
    struct debug_location place = frame_place(
        walk->frames, frame,
        debug_info_location(profile_image(profile, location->image), location->address));
    return walk->positions.items[id].position = place.position;
}

// A function's first byte stands for a call that is only known to be somewhere in it.
static bool is_vague(const struct frames *frames, uint32_t caller, uint32_t callee)
{
    const struct location *location =
        &frames->profile->locations.items[frames->frames.items[caller].location];
    return !frame_is_inlined(frames, callee) &&
           location->address == frames->profile->functions.items[location->function].symbol.start;
}

static bool is_users(struct site_traversal *walk, uint32_t frame)
{
    uint32_t routine = walk->frames->frames.items[frame].routine;
    uint8_t *after = &walk->kinds_after[routine];
    *after = *after ? *after : routine_code_kind(walk->frames, routine) + 1;
    return *after - 1 == CODE_OWN || *after - 1 == CODE_GENERATED;
}

// The step that is the own caller of the last one, or NULL. An inlined function that makes the call
// is taken for a wrapper. Of these stacks, it is `parse` each time:
//
//     main  parse  xrealloc (inlined)  realloc
//     main  parse (inlined)  Vec::push (inlined)  finish_grow  realloc
static const struct step *find_own_caller(struct site_traversal *walk)
{
    bool is_wrapper = true;
    for (size_t left = walk->path.count - 1; left-- > 0;) {
        const struct step *caller = &walk->path.items[left];
        if (!is_users(walk, caller->frame))
            is_wrapper = false;
        else if (!is_wrapper || !frame_is_inlined(walk->frames, caller->frame))
            return caller;
    }
    return NULL;
}

static void open_site(struct site_traversal *walk, enum call_side side, const struct step *from)
{
    struct step *step = vector_last(&walk->path);
    struct source_position at = is_vague(walk->frames, from->frame, from[1].frame)
                                    ? (struct source_position){0}
                                    : position_of(walk, from->frame);
    const struct frame *frames = walk->frames->frames.items;
    step->sites[side] =
        map_intern(&walk->sites, (struct line_call){.file = at.file,
                                                    .line = at.line,
                                                    .caller = frames[from->frame].routine,
                                                    .callee = frames[step->frame].routine,
                                                    .side = side});
    struct open_site *site = &walk->sites.items[step->sites[side]];
    site->entered_at = site->entered_at ? site->entered_at : walk->path.count;
    site->is_real |= !frame_is_inlined(walk->frames, step->frame);
}

static void enter(struct traversal *traversal, uint32_t frame, uint32_t depth)
{
    struct site_traversal *walk = (struct site_traversal *)traversal;
    const struct step *step = vector_push(&walk->path, (struct step){frame, {NO_ID, NO_ID, NO_ID}});
    if (depth == 1)
        return;
    const struct frame *frames = walk->frames->frames.items;
    if (walk->is_subject[frames[step[-1].frame].routine])
        open_site(walk, CALL_TO_CALLEE, step - 1);
    if (!walk->is_subject[frames[frame].routine])
        return;
    open_site(walk, CALL_FROM_CALLER, step - 1);
    const struct step *own = find_own_caller(walk);
    if (own)
        open_site(walk, CALL_FROM_OWN_CODE, own);
    walk->is_called_indirectly[frames[frame].routine] |= own && own != step - 1;
}

static void leave(struct traversal *traversal, uint32_t frame, uint32_t depth, struct cost total,
                  bool is_sampled)
{
    (void)is_sampled;
    struct site_traversal *walk = (struct site_traversal *)traversal;
    struct step step = walk->path.items[--walk->path.count];
    if (walk->path.count)
        vector_last(&walk->path)->samples_below +=
            frame_is_inlined(walk->frames, frame) ? step.samples_below : total.samples;
    for (enum call_side side = 0; side < CALL_SIDES; side++) {
        struct open_site *site =
            step.sites[side] == NO_ID ? NULL : &walk->sites.items[step.sites[side]];
        if (!site)
            continue;
        if (!frame_is_inlined(walk->frames, frame))
            site->callee_samples += total.samples - step.samples_below;
        if (site->entered_at == depth) {
            cost_add(&site->total, total);
            site->entered_at = 0;
        }
    }
}

static int compare_sites(const void *first, const void *second)
{
    const struct call_site *a = first, *b = second;
    int order = cost_compare(a->total, b->total);
    order = order ? order : COMPARE(a->other, b->other);
    order = order ? order : text_compare(a->position.file, b->position.file);
    order = order ? order : COMPARE(a->position.line, b->position.line);
    order = order ? order : COMPARE(a->subject, b->subject);
    return order ? order : COMPARE(b->side, a->side);
}

void find_call_sites(const struct selection *selection, const id_list *subjects,
                     call_site_list *sites)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_FREE bool *is_subject = allocate(frames_routine_count(frames), sizeof *is_subject);
    vector_each(subject, subjects)
        is_subject[*subject] = true;
    SCOPED_FREE bool *is_called_indirectly = allocate(frames_routine_count(frames), sizeof(bool));
    SCOPED_FREE uint8_t *kinds_after = allocate(frames_routine_count(frames), sizeof *kinds_after);
    struct site_traversal walk = {
        .traversal = {.firsts = frames->firsts, .enter = enter, .leave = leave},
        .frames = frames,
        .is_subject = is_subject,
        .is_called_indirectly = is_called_indirectly,
        .kinds_after = kinds_after};
    traverse_series(&walk.traversal, selection, 0);
    vector_each(site, &walk.sites) {
        struct line_call key = site->key;
        bool is_incoming = key.side != CALL_TO_CALLEE;
        if (key.side == CALL_FROM_OWN_CODE && !is_called_indirectly[key.callee])
            continue;
        vector_push(sites, (struct call_site){.subject = is_incoming ? key.callee : key.caller,
                                              .other = is_incoming ? key.caller : key.callee,
                                              .side = key.side,
                                              .is_inlined = !site->is_real,
                                              .position = {key.file, key.line},
                                              .total = site->total,
                                              .callee_samples = site->callee_samples});
    }
    vector_sort(sites, compare_sites);
    map_deinit(&walk.positions);
    map_deinit(&walk.sites);
    vector_deinit(&walk.path);
}
