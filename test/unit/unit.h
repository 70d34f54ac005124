/* What the unit tests share: their suites, and short ways to write scans and indexes. */
#ifndef IDXADVISE_TEST_UNIT_H
#define IDXADVISE_TEST_UNIT_H

#include <check.h>

#include "search/workload.h"

#define LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))

/* Runs a test for each row of a table of cases, as _i. */
#define ADD_CASES(tests, test, cases) tcase_add_loop_test(tests, test, 0, LENGTH(cases))

/* The table that all fixtures describe; its columns are in fixtures.c. */
#define TABLE_ROWS 1000000.0
#define TABLE_PAGES 20000.0

/*
 * The build defines TEST_FILES as TEST_FILE(choose) TEST_FILE(index) and so on, for every
 * file here that has a test.  Each of them, NAME.c, defines add_NAME_tests.
 */
#define TEST_FILE(name) extern void add_##name##_tests(TCase *tests);
TEST_FILES
#undef TEST_FILE

extern size_t bytes_allocated; /* by host_alloc, in all */

extern const char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
extern int random_below(uint64_t *seed, int limit);

/*
 * Scans and indexes are written as words.
 *
 * A qual is a column and a sign: "user=" or "state=a" (equal to a parameter, or
 * to a literal), "state:ab" (in a list of the literals a and b), "state!a" (not
 * a), "day<" or "day>" (range), "tags@" (containment), "day?" (null), "day+" (not null),
 * "rare." (true) and "user~" (not searchable).  "0|" or "1|" before a qual puts
 * it in that arm of an OR.  A key is a column, with "-" before it if descending.
 *
 * A scan is "QUALS [order KEYS | group KEYS | nearest QUAL] [limit N] [reads KEYS]",
 * and an index is "[gin] KEYS [include KEYS] [where QUALS]".
 */
extern Qual qual_of(const char *word);
extern void add_class(TableScan *scan, const char *method);
extern TableScan scan_of(const char *words);
extern IndexDef index_of(const char *words);
extern const char *index_words(const IndexDef *index);

/* One sequential scan a call, which keeps the rows that the statistics expect. */
extern Demand demand_of(const char *words, int calls);
extern Table empty_table(void);
extern void add_demand(Table *table, Demand demand);

/* The chosen indexes in alphabetical order, with "; " between them. */
extern const char *chosen_words(const Table *table);

#endif
