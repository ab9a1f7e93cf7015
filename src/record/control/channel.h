// The pipes of --control, through which another program steers the recorder by perf's protocol:
// it sends a command, and may wait for the acknowledgement.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum control_verb {
    CONTROL_ENABLE,
    CONTROL_DISABLE,
    CONTROL_STOP,
    CONTROL_LIST_EVENTS,
    CONTROL_PING,
    CONTROL_SNAPSHOT,
    CONTROL_UNKNOWN
};

struct control_command {
    enum control_verb verb;
    const char *argument; // may be empty; the whole line if the verb is unknown
};

struct control_channel {
    int commands, acknowledgements; // -1 if there is none
    bool has_ended;                 // the last writer has closed it
    struct buffer received, line;
    size_t taken; // of `received`
};

// Takes "fifo:CTL[,ACK]" or "fd:CTL[,ACK]", or NULL for a channel that stays silent.
// Deinitialise it even after an error.
MUST_CHECK struct error *control_channel_init(struct control_channel *channel, const char *text);
void control_channel_deinit(struct control_channel *channel);

// Reads some of what has been sent. Like the next two, it never waits.
void control_channel_receive(struct control_channel *channel);

// Gives the next command that was received, which is valid until the next call.
bool control_channel_take(struct control_channel *channel, struct control_command *command);

void control_channel_acknowledge(struct control_channel *channel);
