/* The report on drops as a JSON document, which nodes also pass to each other. */
#ifndef IDXADVISE_REPORT_DROP_DOCUMENT_H
#define IDXADVISE_REPORT_DROP_DOCUMENT_H

#include "drops/drop_report.h"

extern char *drop_document(const DropReport *report);

#endif
