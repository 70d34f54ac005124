/* Prices a statement with some changes, against what was measured of it. */
#ifndef IDXADVISE_REMEDIES_TRIAL_H
#define IDXADVISE_REMEDIES_TRIAL_H

#include "remedies/change.h"

/* The statement as it is.  All figures are pages of one call. */
typedef struct Trial
{
	const Inquiry *inquiry;
	List *scans; /* ScanTotal */
	double other_pages;
	bool hides_work;
	double pages;
} Trial;

extern const char *changed_text(const Inquiry *inquiry, const List *changes);
extern Statement *statement_changed(const Statement *old, const char *text, const List *settings);
extern Trial *trial_begin(const Inquiry *inquiry);
extern double trial_pages(const Trial *trial, const List *changes);

#endif
