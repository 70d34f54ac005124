/* The judgement constants of revising and choosing. */
#ifndef IDXADVISE_SEARCH_JUDGEMENT_H
#define IDXADVISE_SEARCH_JUDGEMENT_H

/* An index that saves rows but touches as many pages is no help to a busy server. */
#define MIN_PAGE_GAIN 1.5

/* A scan that is a small part of its statement earns no index, however wasteful. */
#define STATEMENT_GAIN 1.25

/* A demand that an index already helps gets another only for this further gain. */
#define SECOND_GAIN 3.0

/* Doing with fewer indexes may slow a demand by this much: less than earns a second one. */
#define MERGE_LOSS 2.0

/* A price is good to a few pages a call, which is about one descent of an index. */
#define PRICE_NOISE_PAGES 4.0

/* A smaller change in a price is not worth choosing again for. */
#define NOTABLE_CHANGE 1.1

/* A statement whose price rises by more than this is slower, and not just priced differently. */
#define SLOWER 1.15

/* Statistics that are off by less than this seldom change a plan, and ANALYZE is no cure. */
#define MISJUDGED 3.0

/* A user minds a page that we add more than one that we fail to save. */
#define HARM_WEIGHT 3.0

/* An index that no plan confirms must promise this much, so that the planner surely agrees. */
#define UNCHECKED_GAIN 4.0

/* Advice that needs a setting changed must promise this much. */
#define SETTING_GAIN 10.0

/* An index that is ready is preferred to one that needs a setting, unless this much worse. */
#define SETTING_HANDICAP 3.0

/* Just enough that the index which the planner prefers is the one that is credited. */
#define OUTDONE_HANDICAP 1.02

/*
 * Building and keeping an index takes work too: each of its pages is written, and
 * logged.  The evidence covers only a part of the index's life, so what was seen
 * need repay only a part of that.  Nobody notices an index of a few megabytes.
 */
#define WORK_PER_INDEX_PAGE 0.5
#define FREE_INDEX_PAGES 512.0

#endif
