/* Which scans an index serves, and which indexes it makes redundant. */
#include "unit.h"

typedef struct Relation
{
	const char *index;
	const char *other;
	bool holds;
} Relation;

static const Relation covers[] = {
	{"shop", "shop", true},
	{"shop day", "shop", true},
	{"shop", "shop day", false},
	{"day shop", "shop", false},
	{"shop", "-shop", true},
	{"-shop day", "shop -day", true},
	{"shop day", "shop -day", false},
	{"shop day", "shop include day", true},
	{"shop include day", "shop", true},
	{"shop include day", "shop day", false},
	{"shop city", "shop include day", false},
	{"shop day where rare.", "shop where rare.", true},
	{"shop where rare.", "shop", false},
	{"shop", "shop where rare.", false},
	{"shop where state=a", "shop where state=b", false},
	{"shop where state:ab", "shop where state:ba", true},
	{"shop where rare. day?", "shop where day? rare.", true},
	{"shop where day<", "shop where day<", false}, /* the bounds are unknown */
	{"gin tags", "gin tags", true},
	{"tags", "gin tags", false},
};

START_TEST(covering)
{
	IndexDef index = index_of(covers[_i].index);
	IndexDef other = index_of(covers[_i].other);

	ck_assert_int_eq(index_covers(&index, &other), covers[_i].holds);
}

START_TEST(a_collation_class_or_null_order_makes_another_index)
{
	IndexDef plain = index_of("email");
	IndexDef others[] = {index_of("email"), index_of("email"), index_of("email"),
						 index_of("email")};

	others[0].keys->collation = "\"C\"";
	others[1].keys->family = "btree/text_pattern_ops";
	others[2].keys->nulls_first = true;
	others[3].keys->is_expression = true;
	for (int i = 0; i < LENGTH(others); i++)
	{
		ck_assert(!index_covers(&plain, &others[i]));
		ck_assert(!index_covers(&others[i], &plain));
		ck_assert_int_ne(index_compare(&plain, &others[i]), 0);
	}
}

static const Relation serves[] = {
	{"shop day", "shop=", true},
	{"shop day", "day=", false},
	{"shop", "shop<", true},
	{"shop", "shop:ab", true},
	{"shop", "shop~", false},
	{"shop include day", "day=", false},
	{"score", "order -score limit 1", true},
	{"shop score", "order score limit 1", false},
	{"gin tags", "tags@", true},
	{"shop where rare.", "rare.", true},
	{"shop where rare.", "shop=", false},
	{"shop where rare.", "shop= 0|rare. 1|day=", false},
	{"shop where state=a", "shop= state=a", true},
	{"shop where state=a", "shop= state=b", false},
	{"shop where state=a", "shop= state=", false},
	{"shop where state:ab", "shop= state=a", true},
	{"shop where state=a", "shop= state:ab", false},
	{"shop where state!a", "shop= state!ab", true},
	{"shop where state!ab", "shop= state!a", false},
	{"shop where shop+", "shop=", true},
	{"shop where shop+", "shop?", false},
};

START_TEST(serving)
{
	IndexDef index = index_of(serves[_i].index);
	TableScan scan = scan_of(serves[_i].other);

	ck_assert_int_eq(index_serves(&index, &scan), serves[_i].holds);
}

START_TEST(a_value_seen_to_vary_proves_no_predicate)
{
	IndexDef index = index_of("shop where state=a");
	TableScan scan = scan_of("state=a");

	scan.quals->varied = true;
	ck_assert(!index_serves(&index, &scan));
}

START_TEST(an_expression_reads_its_columns_and_returns_none)
{
	IndexDef index = index_of("shop include day where rare.");
	Key lower = {.name = "lower(email)", .is_expression = true};

	strings_add(&lower.columns, "email");
	index_add_key(&index, &lower);
	ck_assert(index_reads(&index, "email") && !index_returns(&index, "email"));
	ck_assert(index_reads(&index, "rare") && !index_returns(&index, "rare"));
	ck_assert(index_reads(&index, "day") && index_returns(&index, "day"));
	ck_assert(!index_reads(&index, "city"));
}

static const char *const orders[][2] = {
	{"order -day -score", "shop day score"},
	{"order day -score", "shop day -score"},
	{"order -shop day", "shop day"},
};

START_TEST(an_order_is_added_in_its_simpler_direction)
{
	IndexDef index = index_of("shop");
	TableScan scan = scan_of(orders[_i][0]);

	index_add_order(&index, &scan);
	ck_assert_str_eq(index_words(&index), orders[_i][1]);
}

void
add_index_tests(TCase *tests)
{
	ADD_CASES(tests, covering, covers);
	tcase_add_test(tests, a_collation_class_or_null_order_makes_another_index);
	ADD_CASES(tests, serving, serves);
	tcase_add_test(tests, a_value_seen_to_vary_proves_no_predicate);
	tcase_add_test(tests, an_expression_reads_its_columns_and_returns_none);
	ADD_CASES(tests, an_order_is_added_in_its_simpler_direction, orders);
}
