#include "query/call_sites.h"

#include "base/text.h"
#include "query/traversal.h"

enum side {
    INCOMING,
    OUTGOING,
    SIDES
};

struct site_traversal {
    struct traversal traversal;
    const struct frames *frames;
    bool *is_subject;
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
        uint32_t frame, sites[SIDES];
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

static void enter(struct traversal *traversal, uint32_t frame, uint32_t depth)
{
    struct site_traversal *walk = (struct site_traversal *)traversal;
    struct step *step = vector_push(&walk->path, (struct step){frame, {NO_ID, NO_ID}});
    if (depth == 1)
        return;
    uint32_t from = step[-1].frame;
    uint32_t caller = walk->frames->frames.items[from].routine;
    uint32_t callee = walk->frames->frames.items[frame].routine;
    for (enum side side = INCOMING; side < SIDES; side++) {
        if (!walk->is_subject[side == INCOMING ? callee : caller])
            continue;
        struct source_position at = is_vague(walk->frames, from, frame)
                                        ? (struct source_position){0}
                                        : position_of(walk, from);
        step->sites[side] = map_intern(&walk->sites, (struct line_call){.file = at.file,
                                                                        .line = at.line,
                                                                        .caller = caller,
                                                                        .callee = callee,
                                                                        .side = side});
        struct open_site *site = &walk->sites.items[step->sites[side]];
        site->entered_at = site->entered_at ? site->entered_at : depth;
        site->is_real |= !frame_is_inlined(walk->frames, frame);
    }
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
    for (enum side side = INCOMING; side < SIDES; side++) {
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
    return order ? order : COMPARE(a->is_incoming, b->is_incoming);
}

void find_call_sites(const struct selection *selection, const id_list *subjects,
                     call_site_list *sites)
{
    const struct frames *frames = selection_frames(selection);
    SCOPED_FREE bool *is_subject = allocate(frames_routine_count(frames), sizeof *is_subject);
    vector_each(subject, subjects)
        is_subject[*subject] = true;
    struct site_traversal walk = {
        .traversal = {.firsts = frames->firsts, .enter = enter, .leave = leave},
        .frames = frames,
        .is_subject = is_subject};
    traverse_series(&walk.traversal, selection, 0);
    vector_each(site, &walk.sites) {
        struct line_call key = site->key;
        bool is_incoming = key.side == INCOMING;
        vector_push(sites, (struct call_site){.subject = is_incoming ? key.callee : key.caller,
                                              .other = is_incoming ? key.caller : key.callee,
                                              .is_incoming = is_incoming,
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
