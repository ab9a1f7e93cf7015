// Pauses, resumes and stops the sampling.
#include "record/recorder_private.h"
#include "record/refusal.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    GRACE_PERIOD = 2 * SECOND // for the command to end, after each signal that it is sent
};

static void account_for_time(struct recorder *recorder, bool is_on)
{
    usage_switch(&recorder->usage, is_on, &recorder->target,
                 recorder->child.is_held ? 0 : recorder->child.pid);
}

// These two keep the accounts of waits and CPU time within the times that are sampled. The first
// event is the one that reports switches.
static void before_switching(struct recorder *recorder)
{
    if (recorder->has_stopped || recorder->plan.events.items->is_paused)
        wait_sampler_stop(&recorder->waits);
    if (recorder->has_stopped || plan_is_paused(&recorder->plan))
        account_for_time(recorder, false);
}

void after_switching(struct recorder *recorder)
{
    if (!recorder->plan.events.items->is_paused && !recorder->waits.is_on)
        wait_sampler_start(&recorder->waits, &recorder->target);
    account_for_time(recorder, !plan_is_paused(&recorder->plan));
}

void stop_sampling(struct recorder *recorder)
{
    if (recorder->has_stopped)
        return;
    recorder->has_stopped = true;
    recorder->stopped = monotonic_time();
    before_switching(recorder);
    sampler_switch(&recorder->sampler, false);
}

// The command is given time to end, since a JIT may write its map only then.
static void ask_to_stop(struct recorder *recorder, int signal_number)
{
    recorder->stop_requests++;
    recorder->patience_ends = monotonic_time() + GRACE_PERIOD;
    stop_sampling(recorder);
    if (signal_number)
        child_signal(&recorder->child, signal_number);
}

static void stop_as_requested(struct recorder *recorder)
{
    if (recorder->stop_requests)
        return;
    recorder->has_ended_command = recorder->child.pid;
    ask_to_stop(recorder, SIGTERM);
}

// The rounds bring the list of threads up to date before sampling resumes, and save the code that
// was hit before its program is told of a pause. False if no event has that name.
static bool set_paused(struct recorder *recorder, const char *event, bool is_paused)
{
    if (!plan_pause(&recorder->plan, event, is_paused))
        return false;
    if (recorder->has_stopped)
        return true;
    take_round(recorder, monotonic_time());
    before_switching(recorder);
    sampler_switch(&recorder->sampler, true);
    after_switching(recorder);
    recorder->has_just_switched = true;
    if (is_paused)
        take_round(recorder, monotonic_time());
    return true;
}

static void obey(struct recorder *recorder, struct control_command command)
{
    switch (command.verb) {
    case CONTROL_ENABLE:
    case CONTROL_DISABLE:
        if (!set_paused(recorder, command.argument, command.verb == CONTROL_DISABLE))
            warn_format(recorder->warn, "--control: no event is named %s; list them with evlist",
                        command.argument);
        break;
    case CONTROL_LIST_EVENTS:
        vector_each(event, &recorder->plan.events)
            recorder->warn(event->name);
        break;
    case CONTROL_STOP:
    case CONTROL_PING:
    case CONTROL_SNAPSHOT: break; // only a trace has snapshots
    case CONTROL_UNKNOWN:
        return warn_format(recorder->warn,
                           "--control: \"%.64s\" is no command; send enable, disable, stop, ping "
                           "or evlist",
                           command.argument);
    }
    control_channel_acknowledge(&recorder->channel);
    if (command.verb == CONTROL_STOP)
        stop_as_requested(recorder);
}

static void take_commands(struct recorder *recorder)
{
    // A thread that was being made at the moment of a switch can have missed it.
    if (recorder->has_just_switched && !recorder->has_stopped)
        sampler_switch(&recorder->sampler, true);
    recorder->has_just_switched = false;

    control_channel_receive(&recorder->channel);
    for (struct control_command command; control_channel_take(&recorder->channel, &command);)
        obey(recorder, command);
    if (recorder->channel.has_ended)
        sampler_ignore(&recorder->sampler, recorder->channel.commands);
}

static void follow_schedule(struct recorder *recorder)
{
    struct sampling_schedule *schedule = &recorder->schedule;
    while (monotonic_time() - recorder->started >= sampling_schedule_next(schedule))
        set_paused(recorder, "", !sampling_schedule_advance(schedule));
    // The command is ended in time even if the file filled up earlier.
    uint64_t unrecorded = recorder->has_stopped ? monotonic_time() - recorder->stopped : 0;
    if (usage_elapsed(&recorder->usage) + unrecorded >= schedule->duration)
        stop_as_requested(recorder);
}

static void take_signals(struct recorder *recorder)
{
    for (struct signalfd_siginfo info; read(recorder->signals, &info, sizeof info) > 0;) {
        // A terminal sends Ctrl-C to the command as well.
        bool is_shared = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
        if (info.ssi_signo == SIGCHLD)
            child_check(&recorder->child);
        else
            ask_to_stop(recorder, is_shared ? 0 : (int)info.ssi_signo);
    }
    if (recorder->stop_requests && monotonic_time() > recorder->patience_ends)
        ask_to_stop(recorder, SIGTERM);
}

void switch_as_asked(struct recorder *recorder)
{
    take_signals(recorder);
    take_commands(recorder);
    follow_schedule(recorder);
}
