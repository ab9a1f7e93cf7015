#include "ingest/callgrind/counts.h"

#include "base/text.h"
#include "ingest/first_pass.h"

struct error *exact_counts_read(struct input *input, struct catalog *catalog, struct bytes text)
{
    struct exact_counts *counts = input->counts = allocate(1, sizeof *counts);
    struct callgrind_file *file = &counts->file;
    TRY(callgrind_parse(file, text, &catalog->strings));
    bool has_branches = file->has_addresses && !file->is_cut && !file->has_wrong_totals;
    counts->branch_event = NO_ID;
    vector_each(name, &file->events) {
        struct event event = {.name = *name,
                              .is_precise = true,
                              .is_counted = true,
                              .has_branches =
                                  has_branches && text_equals(*name, CALLGRIND_INSTRUCTIONS),
                              .last_input = input->number};
        if (event.has_branches)
            counts->branch_event = counts->events.count;
        if (*vector_push(&counts->events,
                         event_list_add(&catalog->events, event, &catalog->strings)) == NO_ID)
            return too_many_events();
    }
    return NULL;
}

void exact_counts_destroy(struct exact_counts *counts)
{
    if (!counts)
        return;
    callgrind_deinit(&counts->file);
    vector_deinit(&counts->events);
    map_deinit(&counts->images);
    free(counts);
}

// A path that was mapped as two builds does not say which of them was counted.
static void match_images(struct input *input, const struct image_set *images)
{
    vector_each(change, &input->timeline.changes) {
        if (change->kind != CHANGE_MAP || !change->is_executable)
            continue;
        uint32_t image = change->mapping.image;
        const struct image_origin *origin = image_set_origin(images, image);
        if (origin->kind != IMAGE_FILE)
            continue;
        bool is_new = map_add(&input->counts->images, origin->path);
        uint32_t *known = &map_entry(&input->counts->images, origin->path)->image;
        *known = is_new || *known == image ? image : IMAGE_ID_UNMAPPED;
    }
}

void exact_counts_read_carried(struct input *input, struct catalog *catalog)
{
    struct bytes text = carried_kernel_file(&input->carried, CARRIED_COUNTS);
    if (!text.size)
        return;
    size_t event_count = catalog->events.count;
    struct error *error = exact_counts_read(input, catalog, text);
    const struct callgrind_file *file = &input->counts->file;
    if (!error && !file->is_cut && !file->has_wrong_totals) {
        input->counts->is_second_run = true;
        match_images(input, &catalog->images);
        return;
    }
    // The samples are still of use.
    notes_add(&catalog->notes, NOTE_DAMAGED_FILE, 0,
              "%s: its exact counts are cut short or damaged, and are left out; record again",
              input_name(input));
    error_destroy(error);
    exact_counts_destroy(input->counts);
    input->counts = NULL;
    catalog->events.count = event_count;
}
