/* Makes deparsed SQL mean the same under every search path. */
#ifndef IDXADVISE_ROLLOUT_QUALIFY_H
#define IDXADVISE_ROLLOUT_QUALIFY_H

#include "compat.h"

/* Both take what the server deparsed with only pg_catalog on the search path. */
extern const char *qualify_definition(const char *definition);
extern const char *qualify_expression(const char *sql);

#endif
