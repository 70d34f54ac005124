/* Evidence for a statement that is not run. */
#ifndef IDXADVISE_OBSERVE_ESTIMATE_H
#define IDXADVISE_OBSERVE_ESTIMATE_H

#include "compat.h"

#include "evidence/record.h"

extern Statement *estimate_statement(QueryDesc *query);

#endif
