/* Writes a function's statement with $n in place of its variables. */
#ifndef IDXADVISE_OBSERVE_VARIABLES_H
#define IDXADVISE_OBSERVE_VARIABLES_H

#include "observe/seen.h"

#include "parser/parse_node.h"

extern uint64 source_hash(Span source);
extern void variables_note(const ParseState *state, Query *query);
extern const char *variables_replaced(const Execution *execution);

#endif
