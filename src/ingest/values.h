/* Finds values for the parameters of a statement whose own are not known. */
#ifndef IDXADVISE_INGEST_VALUES_H
#define IDXADVISE_INGEST_VALUES_H

#include "ingest/entry.h"

/* Where the values come from.  Every choice gives a LIMIT the rows that were returned. */
typedef enum ValueChoice
{
	VALUES_PRINTED, /* the entry's plan; without one they stay unknown, as in a generic plan */
	VALUES_USUAL,   /* a partial index, or else the statistics: a value of middling frequency */
	VALUES_RARE,
	VALUES_COMMON,
	VALUE_CHOICES
} ValueChoice;

extern const char *text_with_values(const char *text, const WorkloadEntry *entry,
									double rows_per_call, ValueChoice choice);

#endif
