/* Which executions of a statement are kept as its examples. */
#ifndef IDXADVISE_EVIDENCE_EXAMPLES_H
#define IDXADVISE_EVIDENCE_EXAMPLES_H

#include "evidence/record.h"

extern bool is_clearly_worse(int64_t removed, int64_t removed_by_example);
extern void statement_take_examples(Statement *into, const Statement *from, bool worse);
extern bool has_backslash_escapes(const Example *example);

#endif
