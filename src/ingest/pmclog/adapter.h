// The log of FreeBSD's hwpmc driver, which `pmcstat -O` writes.
#pragma once

#include "ingest/input.h"

extern const struct adapter pmclog_adapter;
