/* The indexes that a scan lacks, judged without statistics. */
#include "search/missing.h"
#include "unit.h"

static const struct
{
	const char *scan;
	const char *existing;
	const char *missing;
} cases[] = {
	{"user=", "id", "user"},
	{"user=", "user day", ""},
	{"user=", "day user", "user"},
	{"user= day=", "day", ""},
	{"day< user=", "id", "user day"},
	{"day< score<", "id", "day"},
	{"user= day< order -score limit 1", "id", "user score"},
	{"user= order score limit 1", "score", "user score"},
	{"tags@", "id", "gin tags"},
	{"tags@", "gin tags", ""},
	{"tags@ user=", "id", "user"},
	{"rare. day? user+ state!a shop~", "id", ""},
	{"rare. user=", "rare", "user"},
	{"user=", "user where rare.", "user"},
	{"user= rare.", "user where rare.", ""},
	{"state=a", "id where state=a", ""},
	{"0|user= 1|day=", "id", "user; day"},
	{"0|user= 1|day=", "user", "day"},
	{"0|user= 1|user<", "user", ""},
	{"0|user= 1|day~", "id", ""},
	{"shop= 0|user= 1|day=", "shop", ""},
	{"shop= 0|user= 1|user<", "user", ""},
};

START_TEST(what_a_scan_lacks)
{
	TableScan scan = scan_of(cases[_i].scan);
	IndexDef existing = index_of(cases[_i].existing);
	TableNote table = {.nindexes = 1, .indexes = &existing};
	IndexDef missing[MAX_ARMS];
	const char *words = "";
	int count = missing_indexes(&scan, &table, missing);

	for (int i = 0; i < count; i++)
		words = format("%s%s%s", words, i > 0 ? "; " : "", index_words(&missing[i]));
	ck_assert_str_eq(words, cases[_i].missing);
}

void
add_missing_tests(TCase *tests)
{
	ADD_CASES(tests, what_a_scan_lacks, cases);
}
