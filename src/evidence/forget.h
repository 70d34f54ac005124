/* Takes values out of a record. */
#ifndef IDXADVISE_EVIDENCE_FORGET_H
#define IDXADVISE_EVIDENCE_FORGET_H

#include "evidence/record.h"

extern void statement_keep_keys_of(Statement *statement, const Statement *other);
extern void record_forget_values(Record *record);

#endif
