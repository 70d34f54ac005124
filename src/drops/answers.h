/* Reads other nodes' reports on drops. */
#ifndef IDXADVISE_DROPS_ANSWERS_H
#define IDXADVISE_DROPS_ANSWERS_H

#include "drops/drop_report.h"

#include "utils/jsonb.h"

extern List *answers_from_json(Jsonb *others);

#endif
