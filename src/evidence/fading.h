/* Evidence as far as it falls in a period. */
#ifndef IDXADVISE_EVIDENCE_FADING_H
#define IDXADVISE_EVIDENCE_FADING_H

#include "evidence/record.h"

extern Evidence evidence_since(Record *records, int count, int64_t since);

#endif
