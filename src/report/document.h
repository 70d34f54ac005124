/* The advice as one JSON document, from which the client lays out every format. */
#ifndef IDXADVISE_REPORT_DOCUMENT_H
#define IDXADVISE_REPORT_DOCUMENT_H

#include "advise/advising.h"

extern char *report_document(const Advising *advising, const Evidence *evidence, bool with_proofs);

#endif
