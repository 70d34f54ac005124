/* The advice as one JSON document, from which the client lays out every format. */
#ifndef IDXADVISE_REPORT_DOCUMENT_H
#define IDXADVISE_REPORT_DOCUMENT_H

#include "report/overview.h"

extern char *report_document(const Overview *overview);

#endif
