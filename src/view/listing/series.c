#include "view/listing/series.h"

enum {
    // Not a multiple of the job count, so that no note can depend on that.
    BATCH_SIZE = 64
};

void listing_series_init(struct listing_series *series, const struct selection *selection,
                         struct listing_settings settings, const subject_list *subjects,
                         struct notes *notes)
{
    *series = (struct listing_series){.subjects = subjects, .notes = code_notes_after(notes)};
    annotator_init(&series->annotator, selection, settings);
}

static void drop_batch(struct listing_series *series)
{
    vector_each(listing, &series->made)
        listing_deinit(listing);
    series->made.count = series->listings.count = series->parts.count = 0;
}

void listing_series_deinit(struct listing_series *series)
{
    drop_batch(series);
    vector_deinit(&series->made);
    vector_deinit(&series->listings);
    vector_deinit(&series->parts);
    map_deinit(&series->listed);
    annotator_deinit(&series->annotator);
}

static bool was_listed(struct listing_series *series, struct listing_subject subject)
{
    const struct profile *profile = series->annotator.analyser.selection->profile;
    const struct function *function = &profile->functions.items[subject.function];
    return map_find(&series->listed, (struct listed_code){.inlined = subject.inlined,
                                                          .loop = subject.loop,
                                                          .image = function->image,
                                                          .start = function->symbol.start});
}

static void list_part(struct listing_series *series, const struct listing *listing, uint32_t index)
{
    const struct flow_part *part = &listing->analysis.graph.parts.items[index];
    if (map_add(&series->listed, (struct listed_code){.inlined = listing->subject.inlined,
                                                      .loop = listing->subject.loop,
                                                      .image = listing->analysis.image_id,
                                                      .start = part->symbol.start}))
        vector_push(&series->parts, (struct listing_part){listing, part});
}

bool listing_series_advance(struct listing_series *series)
{
    vector_each(listing, &series->listings)
        listing_add_notes(*listing, &series->notes);
    drop_batch(series);

    SCOPED_VECTOR subject_list batch = {0};
    while (batch.count < BATCH_SIZE && series->next_subject < series->subjects->count) {
        struct listing_subject subject = series->subjects->items[series->next_subject++];
        if (!was_listed(series, subject))
            vector_push(&batch, subject);
    }
    vector_reserve(&series->made, batch.count);
    series->made.count = batch.count;
    listings_init(series->made.items, &series->annotator, batch.items, batch.count);
    vector_each(listing, &series->made) {
        if (was_listed(series, listing->subject))
            continue;
        vector_push(&series->listings, listing);
        list_part(series, listing, listing->analysis.graph.main_part);
        for (uint32_t part = 0; part < listing->analysis.graph.parts.count; part++)
            list_part(series, listing, part);
    }
    return batch.count > 0;
}
