// What users type. The first line of the input is the options of each command in turn, and the
// rest is a list of LLVM profiles, and commands for the recorder.
#include "harness.h"

#include "base/lines.h"
#include "cli/options.h"
#include "cli/time_range.h"
#include "pgo/inputs.h"
#include "record/attributes.h"
#include "record/control/channel.h"
#include "record/control/sampling_schedule.h"
#include "record/control/size_limit.h"
#include "record/events/wanted_events.h"

// Opens no event.
static void read_record_request(const struct record_request *request)
{
    struct perf_event_attr shared;
    size_t pages = 0;
    if (!succeeds(attributes_for_request(request, &shared)))
        return;
    succeeds(buffer_pages(request, &shared, &pages));
    vector_each(name, &request->events) {
        SCOPED(wanted_group_deinit) struct wanted_group group;
        succeeds(wanted_group_init(&group, *name, &shared));
    }
    SCOPED(sampling_schedule_deinit) struct sampling_schedule schedule;
    succeeds(sampling_schedule_init(&schedule, request));
    if (request->max_size)
        succeeds(size_limit_parse(request->max_size, &(uint64_t){0}));
}

static void read_control_commands(struct bytes text)
{
    SCOPED(control_channel_deinit) struct control_channel channel;
    succeeds(control_channel_init(&channel, NULL));
    buffer_add(&channel.received, text.data, text.size);
    for (struct control_command command; control_channel_take(&channel, &command);)
        ;
}

static void read_options(struct bytes text, const struct command *command)
{
    SCOPED_FREE char *line = strndup(text.size ? (const char *)text.data : "", text.size);
    SCOPED(options_deinit) struct options options = {0};
    if (!parse_line(line, command->option_groups, &options))
        return;
    if (options.time_range)
        succeeds(parse_time_range(options.time_range, (struct time_span){1000, UINT64_MAX}, 1,
                                  &options.filter));
    if (command == &record_command)
        read_record_request(&options.record);
    SCOPED(pgo_inputs_deinit) struct pgo_inputs inputs = {0};
    vector_each(weighted, &options.pgo.weighted_inputs)
        succeeds(pgo_inputs_add_weighted(&inputs, *weighted));
}

void fuzz(struct bytes input)
{
    struct bytes line = take_line(&input);
    for (const struct command *const *command = commands; *command; command++)
        read_options(line, *command);
    read_control_commands(input);
    SCOPED(pgo_inputs_deinit) struct pgo_inputs inputs = {0};
    succeeds(pgo_inputs_add_list(&inputs, as_file(input)));
}
