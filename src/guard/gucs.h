/* Changes the server's settings for a piece of work. */
#ifndef IDXADVISE_GUARD_GUCS_H
#define IDXADVISE_GUARD_GUCS_H

#include "compat.h"

#include "evidence/record.h"

extern void guard_set(const char *name, const char *value);
extern bool setting_shapes_statements(const char *name);
extern void guard_apply_settings(const Example *example);
extern int guard_fix_deparsing(void);

#endif
