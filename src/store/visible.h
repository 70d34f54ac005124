/* The evidence that the caller may see. */
#ifndef IDXADVISE_STORE_VISIBLE_H
#define IDXADVISE_STORE_VISIBLE_H

#include "compat.h"

#include "evidence/record.h"

/* For a caller who sees nothing, and may not see every role. */
#define ONLY_OWN_STATEMENTS                                                                        \
	"Only your own statements count: those of other roles take pg_read_all_stats."

extern bool sees_every_role(void);
extern bool record_is_visible(Record *record);
extern int visible_records(const char *database, Record **records);
extern Evidence evidence_of_records(Record *records, int count, TimestampTz since);
extern Evidence visible_evidence_of_any_age(const char *database, TimestampTz since);
extern Evidence visible_evidence(const char *database, TimestampTz since);
extern List *statements_on_table(const Evidence *evidence, Oid relid);

#endif
