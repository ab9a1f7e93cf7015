#include "record/sampler.h"

#include "format/perf/abi.h"
#include "record/events/wanted_events.h"
#include "record/refusal.h"
#include "record/ring_copy.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALLEST_SHRUNK_BUFFER = 128 << 10,
    LARGEST_DEFAULT_TOTAL = 256 << 20,
    WAKEUPS_AT_ONCE = 64
};

// Gives the event that the kernel refused, and errno; NULL if it took the whole group.
static const struct planned_event *open_group(struct sampler *sampler, struct planned_event *leader,
                                              size_t size, int32_t thread, int32_t cpu)
{
    int group = -1;
    for (struct planned_event *event = leader; event < leader + size; event++) {
        int descriptor = open_event(&event->attribute, thread, cpu, group);
        if (descriptor < 0)
            return event;
        group = event == leader ? descriptor : group;
        vector_push(&sampler->events,
                    (struct open_event){.descriptor = descriptor, .cpu = cpu, .planned = event});
        sampler->running += !event->is_watcher;
        ioctl(descriptor, PERF_EVENT_IOC_ID, vector_push(&event->ids, 0));
        if (!map_find(&sampler->rings, cpu))
            map_entry(&sampler->rings, cpu)->descriptor = descriptor;
    }
    return NULL;
}

static struct error *open_everywhere(struct sampler *sampler, struct planned_event *leader,
                                     size_t group_size, const struct target *target)
{
    const number_list *threads =
        leader->is_watcher ? &target->watched.threads : &target->sampled.threads;
    vector_each(thread, threads) {
        bool is_of_child = target->kind == TARGET_PROCESSES &&
                           vector_index(threads, thread) >= target->named_threads;
        vector_each(cpu, &leader->cpus) {
            const struct planned_event *refused =
                open_group(sampler, leader, group_size, *thread, *cpu);
            if (refused && errno == ESRCH)
                break; // it ended since it was listed
            if (refused && is_of_child && (errno == EACCES || errno == EPERM)) {
                sampler->refused_child = *thread;
                break;
            }
            if (refused)
                return explain_refusal(errno, refused->name, &refused->attribute, target->kind,
                                       *thread);
        }
    }
    return leader->ids.count ? NULL
                             : error_create("the process has ended already; record one that runs");
}

static void unmap_rings(struct sampler *sampler)
{
    vector_each(ring, &sampler->rings) {
        if (ring->control)
            munmap(ring->control, sysconf(_SC_PAGESIZE) + sampler->ring_size);
        ring->control = NULL;
    }
}

// False and errno if not all could be mapped.
static bool map_rings(struct sampler *sampler, size_t size)
{
    unmap_rings(sampler);
    sampler->ring_size = size;
    vector_each(ring, &sampler->rings) {
        void *pages = mmap(NULL, sysconf(_SC_PAGESIZE) + size, PROT_READ | PROT_WRITE, MAP_SHARED,
                           ring->descriptor, 0);
        if (pages == MAP_FAILED)
            return false;
        ring->control = pages;
    }
    return true;
}

static struct error *make_rings(struct sampler *sampler, size_t size, bool may_shrink)
{
    while (may_shrink && size * sampler->rings.count > LARGEST_DEFAULT_TOTAL &&
           size > SMALLEST_SHRUNK_BUFFER)
        size /= 2;
    for (; !map_rings(sampler, size); size /= 2) {
        if (!may_shrink || size <= SMALLEST_SHRUNK_BUFFER)
            return explain_buffer_refusal(errno, size);
    }
    return NULL;
}

static bool poll_for(struct sampler *sampler, int descriptor, uint32_t event)
{
    struct epoll_event interest = {EPOLLIN, {.u32 = event}};
    return epoll_ctl(sampler->poller, EPOLL_CTL_ADD, descriptor, &interest) == 0;
}

struct error *sampler_init(struct sampler *sampler, struct plan *plan, const struct target *target,
                           bool may_shrink_buffers)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});

    *sampler = (struct sampler){.poller = epoll_create1(EPOLL_CLOEXEC)};
    vector_each(event, &plan->events)
        event->ids.count = 0;
    vector_each(event, &plan->events) {
        if (!event->is_member)
            TRY(open_everywhere(sampler, event, plan_group_size(plan, event), target));
        if (plan->unwinds_stacks && !event->is_watcher)
            sampler->copy_size = MAXIMUM(sampler->copy_size, event->attribute.sample_stack_user);
    }
    TRY(make_rings(sampler, plan->buffer_pages * sysconf(_SC_PAGESIZE), may_shrink_buffers));
    vector_each(event, &sampler->events) {
        int owner = map_entry(&sampler->rings, event->cpu)->descriptor;
        if ((event->descriptor != owner &&
             ioctl(event->descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner) != 0) ||
            !poll_for(sampler, event->descriptor, vector_index(&sampler->events, event)))
            return error_create("cannot connect the events of CPU %d: %s; record fewer at once",
                                event->cpu, strerror(errno));
    }
    return NULL;
}

void sampler_deinit(struct sampler *sampler)
{
    if (!sampler->events.count)
        return;
    close(sampler->poller);
    unmap_rings(sampler);
    vector_each(event, &sampler->events)
        close(event->descriptor);
    vector_deinit(&sampler->events);
    map_deinit(&sampler->rings);
}

void sampler_switch(struct sampler *sampler, bool is_on)
{
    vector_each(event, &sampler->events) {
        bool counts = is_on && !event->planned->is_paused;
        if (!event->planned->is_member)
            ioctl(event->descriptor, counts ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

void sampler_wake_on(struct sampler *sampler, int descriptor)
{
    poll_for(sampler, descriptor, NO_ID);
}

void sampler_ignore(struct sampler *sampler, int descriptor)
{
    epoll_ctl(sampler->poller, EPOLL_CTL_DEL, descriptor, NULL);
}

void sampler_wait(struct sampler *sampler, uint64_t timeout)
{
    struct epoll_event wakeups[WAKEUPS_AT_ONCE];
    int count = epoll_wait(sampler->poller, wakeups, WAKEUPS_AT_ONCE, (int)(timeout / MILLISECOND));
    for (int i = 0; i < count; i++) {
        if (wakeups[i].data.u32 == NO_ID || !(wakeups[i].events & EPOLLHUP))
            continue;
        const struct open_event *event = &sampler->events.items[wakeups[i].data.u32];
        sampler_ignore(sampler, event->descriptor);
        sampler->running -= !event->planned->is_watcher;
    }
}

void sampler_drain(struct sampler *sampler, struct buffer *records)
{
    vector_each(ring, &sampler->rings) {
        struct perf_event_mmap_page *control = ring->control;
        struct bytes data = {(const uint8_t *)control + control->data_offset, control->data_size};
        uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
        ring_copy_records(data, control->data_tail, head, sampler->copy_size, records);
        __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
    }
}

uint64_t sampler_count_lost(const struct sampler *sampler)
{
    uint64_t lost = 0;
    vector_each(event, &sampler->events) {
        const struct perf_event_attr *attribute = &event->planned->attribute;
        if (!(attribute->read_format & READ_LOST) || !attribute->sample_period)
            continue;
        // A value and its losses; or a group's size, and then each value, id and losses.
        uint64_t words[1 + 3 * MAX_GROUP_SIZE];
        if (read(event->descriptor, words, sizeof words) > 0)
            lost += words[attribute->read_format & READ_GROUP ? 3 : 1];
    }
    return lost;
}
