/* Running work that may fail, or that runs a user's code, without harm to the caller. */
#ifndef IDXADVISE_GUARD_GUARD_H
#define IDXADVISE_GUARD_GUARD_H

#include "guard/gucs.h"

/* Its results belong in the memory context that it is called in. */
typedef void (*GuardedWork)(void *argument);

/* Above zero while the extension runs statements of its own, which are no evidence. */
extern int guard_depth;

extern ErrorData *guard_try(GuardedWork work, void *argument);
extern ErrorData *guard_try_and_undo(GuardedWork work, void *argument);
extern char *guard_error_text(const ErrorData *error);
extern Oid guard_role_of(const Statement *statement, const char **refusal);
extern void guard_as_builder(Oid table, GuardedWork work, void *argument);
extern void guard_become(Oid role);
extern void guard_become_owner(Oid owner);
extern void guard_become_role_of(const Statement *statement, Oid role);
extern void guard_begin_describing(void);
extern void guard_forgo_lock_waits(void);
extern void guard_limit_lock_waits(void);
extern const char *guard_autovacuum_wait(void);
extern void guard_reset_lock_waits(void);

#endif
