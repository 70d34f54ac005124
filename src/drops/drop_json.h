/* The report on drops as a JSON document, which nodes also pass to each other. */
#ifndef IDXADVISE_DROPS_DROP_JSON_H
#define IDXADVISE_DROPS_DROP_JSON_H

#include "drops/drop_report.h"

#include "utils/jsonb.h"

extern Jsonb *drop_report_to_json(const DropReport *report);
extern List *answers_from_json(Jsonb *others);

#endif
