/* The statements that build, attach and drop indexes while a table is being written. */
#ifndef IDXADVISE_ACT_STEPS_H
#define IDXADVISE_ACT_STEPS_H

#include "act/wanted.h"

/* An index that need not exist yet.  It lies in its table's schema. */
typedef struct Named
{
	Oid table;
	const char *name;
} Named;

extern const char *step_build(const Wanted *wanted, const Named *index);
extern const char *step_declare(const Wanted *wanted, const Named *index);
extern const char *step_adopt(const Wanted *wanted, const Named *index, List *parts, Oid replaced);
extern const char *step_attach(const Named *parent, const Named *part);
extern const char *step_verify(const Named *index);
extern const char *step_drop(Oid indexid);

#endif
