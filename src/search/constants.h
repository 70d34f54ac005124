/*
 * The cost model's judgement, in one place: every number that could reasonably
 * have another value, with the reason for this one.  docs/cost-model.md and
 * docs/pricing.md show the formulas that use them.
 *
 * Facts about a page's layout are with their index method, and bounds on the
 * time of a search are with that search.
 */
#ifndef IDXADVISE_SEARCH_CONSTANTS_H
#define IDXADVISE_SEARCH_CONSTANTS_H

/*
 * Work
 */

/* Testing a row takes about a fiftieth as long as fetching a page that is cached. */
#define ROW_WORK 0.02

/* Predictions can be off by about this factor, so a smaller gain may be none. */
#define MIN_GAIN 2.0

/* A call costs as much as this many pages just to be parsed, planned and answered. */
#define NOISE_PAGES 10.0

/*
 * Selectivity
 */

/* A scan whose loops mostly stopped early has counted its first rows, not the table. */
#define MIN_FINISHED_SHARE 0.5

/* No row passed: that is taken for half a row, since a share of zero has no logarithm. */
#define NO_ROW 0.5

/* Over many calls, fewer rows than this a call are not told apart. */
#define FEWEST_ROWS 0.1

/* The example is one execution.  A qual whose value varies may keep this many times more. */
#define VARIED_ALLOWANCE 3.0

/* An index qual with neither statistics nor a complete count: selective, or it had no index. */
#define UNKNOWN_SELECTIVITY 0.05

/* A join's other conditions compare two rows, and either may be the greater. */
#define JOIN_FILTER_SELECTIVITY 0.5

/* People write the selective condition so that it can be searched; the rest count a quarter. */
#define UNSEARCHABLE_WEIGHT 0.25

/* An estimate this many times below the rows that were counted comes from stale statistics. */
#define CONTRADICTED 4.0

/* The length of a list that cannot be seen, as the planner's estimate_array_length() has it. */
#define UNKNOWN_LIST_LENGTH 10

/*
 * Prediction
 */

/* From this correlation, or this chance that neighbours are equal, equal values share pages. */
#define CLUSTERED 0.9

/* A row that comes from an index alone is not unpacked or checked for visibility. */
#define INDEX_ONLY_ROW 0.5

/* When a join is turned round, each row finds its partner by one descent of a unique index. */
#define PARTNER_LOOKUP 3.0

/* Where at least this share of the entries pass, a walk cannot wait long for the next. */
#define DENSE_MATCHES 0.5

/* Sparser matches come in bunches, so the wait is longer than an even spread would give. */
#define UNEVEN_WALK 2.0

/*
 * Size and writes
 */

/*
 * Candidates are ranked by work * bytes ^ SIZE_EXPONENT.  Ending deduplication
 * makes a B-tree three times as large, and 3 ^ 0.27 = 1.35: the key that does
 * so must save a quarter of the work.
 */
#define SIZE_EXPONENT 0.27

/* Of two indexes that are about as good, the one with fewer keys is easier to understand. */
#define KEY_PENALTY 1.08

/* Nobody minds this many bytes, so they are added to every size before sizes are compared. */
#define NEGLIGIBLE_BYTES (256.0 * 1024)

/* Each partition's index has a metapage, and a last page that is half empty. */
#define PARTITION_PAGES 1.5

/* A new entry descends a tree of the usual height. */
#define TREE_WRITE_PAGES 3.0

/* A deleted row's entry is removed later by VACUUM, with many others on its page. */
#define DELETE_SHARE 0.1

/*
 * GIN, GiST and SP-GiST, whose entries the statistics do not describe
 */

/* One search looks up several keys, or descends several overlapping branches. */
#define BRANCHING_SEARCH_PAGES 10.0

/* One row adds several keys, or widens the entries above its own. */
#define BRANCHING_WRITE_PAGES 10.0

/* Their pages are filled by splitting, to about two thirds. */
#define SPLIT_GROWTH 1.5

/* A search of trigram signatures for the ten nearest of 100,000 names reads most of the index. */
#define SIGNATURE_SHARE_READ 0.8

/*
 * Candidates
 */

/* A qual that keeps more rows than this narrows no search, so its key never leads. */
#define NEARLY_ALL 0.9

/* A predicate narrows an index's use, so it must leave out nearly all of a sizeable index. */
#define PARTIAL_MAX_SHARE 0.1
#define PARTIAL_MIN_SAVING (512.0 * 1024)

/* Or it must spare the recorded writes this much work: some hundreds of entries. */
#define PARTIAL_MIN_UPKEEP 1000.0

/* Where no key could search the qual instead, leaving out two thirds is enough. */
#define PREDICATE_ONLY_MAX_SHARE (1 / 3.0)

/* A literal names a rare state if it has under this part of an equal share of the rows. */
#define RARE_STATE 0.5

/* Included columns widen every entry and end heap-only updates, so they are few and narrow. */
#define COVERING_MAX_COLUMNS 3
#define COVERING_MAX_WIDTH 48.0

/* Entries a page, over rows a page.  Below this the index is a copy of the table. */
#define COVERING_MIN_DENSITY 2.0

/* Writes clear the visibility map and take some of the gain back, so it must be large. */
#define COVERING_MIN_GAIN 3.0
#define COVERING_MIN_PAGES 50.0

/* A carried column is made a key if deduplication then saves this share of the index. */
#define DEDUPLICATION_MIN_SAVING 0.25

/* BRIN serves no order and no lookup.  It must do about as well in a hundredth of the space. */
#define RANGES_MAX_LOSS 1.5
#define RANGES_MIN_SHRINK 100.0

/* Updates and deletes put new rows among old ones.  BRIN bears this many for each insert. */
#define RANGES_MAX_CHURN 0.01

/* The chance that two rows have one value, above which a hash bucket grows a long chain. */
#define HASH_MAX_TIES 0.001

/*
 * Choosing, and revising a choice by the prices of plans
 */

/* An index that saves rows but touches as many pages is no help to a busy server. */
#define MIN_PAGE_GAIN 1.5

/* A scan that is a small part of its statement earns no index, however wasteful. */
#define STATEMENT_GAIN 1.25

/* A demand that an index already helps gets another only for this further gain. */
#define SECOND_GAIN 3.0

/* That gain must also show beside the table's costliest demand, by this share of its work. */
#define SECOND_MIN_SHARE 0.01

/* Doing with fewer indexes may slow a demand by this much: less than earns a second one. */
#define MERGE_LOSS 2.0

/* A price is good to a few pages a call, which is about one descent of an index. */
#define PRICE_NOISE_PAGES 4.0

/* A smaller change in a price is not worth choosing again for. */
#define NOTABLE_CHANGE 1.1

/* A statement whose price rises by more than this is slower, and not just priced differently. */
#define SLOWER 1.15

/* The planner's costs move by about this factor from one ANALYZE to the next. */
#define CLOSE_COST 1.2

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
 * need repay only a part of that.  Nobody notices an index of a few megabytes,
 * nor the pages that it has in any partition, however empty.
 */
#define WORK_PER_INDEX_PAGE 0.5
#define FREE_INDEX_PAGES 512.0

#endif
