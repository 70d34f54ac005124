/* Memory for watching one statement. */
#ifndef IDXADVISE_OBSERVE_SCRATCHPAD_H
#define IDXADVISE_OBSERVE_SCRATCHPAD_H

#include "compat.h"

extern void *scratchpad_alloc(const EState *estate, Size size);

#endif
