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
	const char *schema; /* NULL if the steps leave it to the search path */
	Storage storage;
} Named;

/* One row of idx_advice_rollout(). */
typedef struct Step
{
	const char *action; /* one of the codes in docs/rollout.md */
	Oid table;          /* InvalidOid for a check of the search path */
	const char *index;  /* qualified, or NULL if the step concerns no index */
	const char *sql;
	List *rerun;      /* statements with the same effect, which a migration can run again */
	const char *undo; /* drops the index that the step creates, or NULL */
	int batch;
} Step;

extern Step *step_check_path(void);
extern Step *step_drop_leftover(Oid indexid);
extern Step *step_build(const Wanted *wanted, const Named *index);
extern Step *step_reindex(const Named *index);
extern Step *step_analyze(const Named *index);
extern Step *step_declare(const Wanted *wanted, const Named *index);
extern Step *step_adopt(const Wanted *wanted, const Named *index, List *parts, Oid replaced);
extern Step *step_attach(const Named *parent, const Named *part);
extern Step *step_verify(const Named *index);

/* These serve for dropping and restoring an index too. */
extern bool can_be_concurrent(Oid table);
extern const char *step_check_operators(void);
extern const char *step_drop(Oid indexid);

#endif
