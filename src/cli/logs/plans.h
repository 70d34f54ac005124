/* Turns a plan, in EXPLAIN's text or JSON, into the tree that a snapshot holds. */
#ifndef IDXADVISE_CLI_LOGS_PLANS_H
#define IDXADVISE_CLI_LOGS_PLANS_H

#include "cli/common/spans.h"

extern const char *plan_node_figures(Span line);
extern bool plan_write(Span plan, bool with_values, StringInfo json);

#endif
