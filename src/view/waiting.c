#include "view/waiting.h"

#include "base/clock.h"
#include "base/text.h"
#include "ingest/run_times.h"
#include "query/waits.h"

// Starting any program takes some waiting.
static const uint64_t least_telling_time = (uint64_t)100 * MILLISECOND;

// The time that the samples of a clock, or of cycles at a frequency, stand for. Zero if there are
// none of these.
static uint64_t sampled_cpu_time(const struct profile *profile)
{
    SCOPED_FREE struct cost *costs = allocate(profile->events->count, sizeof *costs);
    vector_each(tally, &profile->tallies)
        cost_add(&costs[tally->event], tally->cost);
    uint64_t by_clock = 0, by_cycles = 0;
    vector_each(event, profile->events) {
        struct cost cost = costs[vector_index(profile->events, event)];
        if (event_is_clock(event) && !event->times_waits)
            by_clock = MAXIMUM(by_clock, cost.period);
        else if (text_equals(event->bare_name, "cycles") && event->is_frequency && event->rate)
            by_cycles += cost.samples * (SECOND / event->rate);
    }
    return by_clock ? by_clock : by_cycles;
}

struct time_account account_for_time(const struct open_profile *open)
{
    struct run_times times = recording_run_times(&open->recording);
    struct time_account account = {.elapsed = times.elapsed,
                                   .cpu_time = times.cpu_time,
                                   .threads = times.threads,
                                   .is_filtered = !filter_is_empty(&open->count_request.filter) ||
                                                  !zoom_is_empty(&open->zoom)};
    // The kernel does not count for us the children that nobody has waited for.
    uint64_t sampled = sampled_cpu_time(&open->profile);
    if (!times.cpu_time || sampled > times.cpu_time + times.cpu_time / 10) {
        account.cpu_time = sampled;
        account.is_cpu_time_sampled = true;
    }
    if (account.is_filtered || !account.cpu_time || account.elapsed < least_telling_time ||
        account.cpu_time >= account.elapsed / 2)
        return account;
    double runnable = MINIMUM((double)times.runnable / (double)account.elapsed, 1);
    double rest = 1 - (double)account.cpu_time / (double)account.elapsed - runnable;
    account.runnable_share = runnable > 0.5 ? runnable : 0;
    account.waiting_share = rest > 0.5 ? rest : 0;
    return account;
}

const char *time_summary(struct page *page, const struct time_account *account)
{
    SCOPED_BUFFER struct buffer text = {0};
    if (account->elapsed)
        buffer_add_format(&text, ", %.3f s elapsed", (double)account->elapsed / SECOND);
    if (account->cpu_time && !(account->is_filtered && account->is_cpu_time_sampled))
        buffer_add_format(&text, ", %.3f s of CPU time%s", (double)account->cpu_time / SECOND,
                          account->is_cpu_time_sampled ? " sampled" : "");
    if (account->threads)
        buffer_add_format(&text, ", %s", page_count(page, account->threads, "thread"));
    if (!text.count)
        return NULL;
    return arena_format(&page->arena, "%s%s", buffer_string(&text) + strlen(", "),
                        account->is_filtered ? " in the whole recording" : "");
}

static void judge_waiting(struct page *page, const struct selection *selection,
                          const struct time_account *account)
{
    const double least_share = 0.6; // a main thread that joins one busy worker waits for half
    bool has_waits = selection_wait_series(selection, WALL_EVENT);
    struct wait_shares shares =
        has_waits ? selection_wait_shares(selection) : (struct wait_shares){0};
    const char *whose = " of the working threads' time", *doubt = "";
    if (shares.blocked + shares.runnable < least_share) {
        shares = (struct wait_shares){account->waiting_share, account->runnable_share};
        whose = "";
        doubt = account->is_cpu_time_sampled ? ", or was not sampled" : "";
    }
    if (shares.runnable > shares.blocked) {
        page->verdict =
            arena_format(&page->arena, "Much of the time was waiting for a CPU: %.0f%%%s",
                         100 * shares.runnable, whose);
        page->advice = "More threads wanted to run than there were free CPUs";
    } else if (shares.blocked > 0) {
        page->verdict = arena_format(&page->arena, "Most of the time was waiting%s: %.0f%%%s",
                                     doubt, 100 * (shares.blocked + shares.runnable), whose);
        page->advice = has_waits
                           ? "To see running and waiting together, use `hotloop calls -e wall`"
                           : "To see for what, use `hotloop record --off-cpu`";
    }
}

void describe_times(struct page *page, const struct open_profile *open)
{
    struct time_account account = account_for_time(open);
    page_add_fact(page, "elapsed", CELL_NUMBER, count_unless_zero(account.elapsed));
    page_add_fact(page, "cpu_time", CELL_NUMBER, count_unless_zero(account.cpu_time));
    page_add_fact(page, "threads", CELL_NUMBER, count_unless_zero(account.threads));
    page->opening = time_summary(page, &account);
    judge_waiting(page, &open->selection, &account);
}

struct wait_row {
    struct wait_group group;
    struct cost total;
    const char *wait;
};

static void wait_columns(struct page *page, struct table *table, const struct wait_row *row)
{
    const struct wait_key *key = &row->group.key;
    struct source_position position = {.file = key->file, .line = key->line};
    struct cost cost = row->group.cost;
    real_column(table, NULL, "Seconds", (double)cost.period / SECOND);
    share_column(table, "percent", NULL, cost_share(cost, row->total));
    count_column(table, "period", NULL, cost.period);
    count_column(table, "threads", "Threads", row->group.threads);
    text_column(table, "comm", "Thread", row->group.thread_name, .need = NEED_MEDIUM);
    text_column(table, "wait", "Wait", row->wait);
    symbol_column(table, "symbol", "In", key->functions[0]);
    text_column(table, NULL, "At", page_position(page, position), .need = NEED_MEDIUM);
    path_column(table, "file", NULL, position.file);
    number_column(table, "line", NULL, number_unless_zero(position.line));
    symbol_column(table, "caller", "Under", key->functions[1], .need = NEED_HIGH);
    symbol_column(table, "outer_caller", "Under", key->functions[2], .need = NEED_LOW);
}

void view_waits(struct page *page, const struct selection *selection, struct row_limits limits)
{
    const struct series *off_cpu = selection_wait_series(selection, OFF_CPU_EVENT);
    if (!off_cpu)
        return;
    struct table *table =
        page_add_table(page, "waits", "Waits, first of the threads that did the work");
    wait_columns(page, table, &(struct wait_row){0});
    SCOPED_MAP wait_groups groups = selection_waits(selection);
    uint64_t elapsed =
        selection->profile->activity.span.last - selection->profile->activity.span.first;
    struct cost left_out = {0};
    vector_each(group, &groups) {
        // Against the length of the run, so that many waiting threads hide no one.
        if (!row_limits_allow(limits, table->rows.count,
                              cost_share(group->cost, (struct cost){1, elapsed}))) {
            cost_add(&left_out, group->cost);
            continue;
        }
        struct wait_row row = {.group = *group,
                               .total = off_cpu->total,
                               .wait = routine_name(selection_frames(selection), group->key.leaf)};
        table_begin_row(table, NO_SUBJECT);
        wait_columns(page, table, &row);
    }
    if (table->rows.count)
        note_left_out(page, table, groups.count - table->rows.count, "other",
                      cost_share(left_out, off_cpu->total));
}
