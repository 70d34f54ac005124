/* Finds an execution's statement in its source text, and gives it its id. */
#ifndef IDXADVISE_OBSERVE_IDENTITY_H
#define IDXADVISE_OBSERVE_IDENTITY_H

#include "observe/seen.h"

extern const char *text_clipped(Span text, int most);
extern Span execution_text(const Execution *execution);
extern void execution_identify(Execution *execution);

#endif
