/* The executor hooks. */
#ifndef IDXADVISE_OBSERVE_HOOKS_H
#define IDXADVISE_OBSERVE_HOOKS_H

#include "compat.h"

/* The setting that loaded the library, or "this connection". */
extern const char *hooks_loaded_by;

extern void hooks_install(void);
extern void hooks_flush(void);

#endif
