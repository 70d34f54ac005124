/* Writes the statements that bring a dropped index back. */
#ifndef IDXADVISE_DROPS_RESTORE_H
#define IDXADVISE_DROPS_RESTORE_H

#include "compat.h"

#include "nodes/pg_list.h"

/* For both, the caller has locked the index and called guard_fix_deparsing. */
extern const char *restore_ddl(Oid index);
extern List *restore_steps(Oid index);

#endif
