// Every sample, in the text that `perf script` prints by default and many tools read.
#pragma once

#include "query/open_profile.h"
#include "render/output.h"

// The profile must have been counted with BY_STACK_IF_ANY and BY_SAMPLE.
void render_script(struct output *output, const struct open_profile *open);
