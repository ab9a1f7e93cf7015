// The syntax of perf's event names, for the recorder and for all readers.
//
//     name                         core_unit  event               terms      modifiers
//     cycles:upp                              cycles                         upp
//     cpu_core/cycles:ppp/         cpu_core   cycles                         ppp
//     cpu/mem-loads,ldlat=30/P     cpu        mem-loads           ldlat=30   P
//     cpu-clock/freq=99/u                     cpu-clock           freq=99    u
//     sched:sched_switch                      sched:sched_switch
#pragma once

#include "base/bytes.h"

// The parts point into the name. Any text is a name, if only of an event that does not exist.
struct event_name {
    struct bytes core_unit; // the counters of one kind of core
    struct bytes event, terms, modifiers;
};

struct event_name event_name_parse(const char *name);

// Takes the first item of a list such as "a, {b,c}:u, cpu/d,e=1/", without the spaces around it.
// An item may be empty. False at the end of the list.
bool event_list_take(struct cursor *list, struct bytes *item);

// Splits "{a,b}:S" into the list "a,b" and the modifiers "S". False if it has another form.
bool event_group_parse(const char *text, struct bytes *members, struct bytes *modifiers);
