// --fail-above: the gate's verdict on the costs, unless the recordings give reason to doubt those.
#pragma once

#include "analysis/diff/gate.h"
#include "cli/diff_session.h"

struct diff_verdict {
    enum gate_verdict verdict;
    bool is_final;       // more runs would not change it
    const char *message; // in the page's arena; NULL if it passed
};

struct diff_verdict diff_judge(struct diff_session *diff);
