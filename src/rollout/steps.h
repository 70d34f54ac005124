/* The statements that build, attach and drop indexes while a table is being written. */
#ifndef IDXADVISE_ROLLOUT_STEPS_H
#define IDXADVISE_ROLLOUT_STEPS_H

#include "rollout/wanted.h"

/* How an index is stored, as opposed to what it holds. */
typedef struct Storage
{
	List *options;          /* DefElems */
	const char *tablespace; /* NULL for the default */
} Storage;

/* An index that need not exist yet.  It lies in its table's schema. */
typedef struct Named
{
	Oid table;
	const char *name;
	Storage storage;
} Named;

extern const char *step_check_operators(void);
extern const char *step_build(const Wanted *wanted, const Named *index);
extern const char *step_declare(const Wanted *wanted, const Named *index);
extern const char *step_adopt(const Wanted *wanted, const Named *index, List *parts, Oid replaced);
extern const char *step_attach(const Named *parent, const Named *part);
extern const char *step_verify(const Named *index);
extern const char *step_drop(Oid indexid);

#endif
