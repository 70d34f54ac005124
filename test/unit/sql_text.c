/* The checks on pieces of SQL from outside, and putting SQL on one line. */
#include "sqltext/sql_text.h"
#include "unit.h"

static const struct
{
	const char *sql;
	bool name;
	bool enclosable;
} pieces[] = {
	{"text_ops", true, true},
	{"a.\"B; )\".c", true, true},
	{"a.", false, true},
	{"a b", false, true},
	{"'a'", false, true},
	{"lower((a)::text)", false, true},
	{"a ->> ');--'", false, true},
	{"\"a", false, false},
	{"'a", false, false},
	{"$$a", false, false},
	{"a; b", false, false},
	{"a) OR (b", false, false},
	{"(a", false, false},
	{"a -- b", false, false},
	{"a /* b */", false, false},
	{"a \\g", false, false},
	{"E'a'\n'\\'') UNION SELECT (1 /*'*/", false, false},
};

START_TEST(names_and_enclosable_pieces_are_known)
{
	ck_assert_int_eq(sql_is_name(pieces[_i].sql), pieces[_i].name);
	ck_assert_int_eq(sql_is_enclosable(pieces[_i].sql), pieces[_i].enclosable);
}

START_TEST(nothing_is_not_a_name)
{
	ck_assert(!sql_is_name(""));
}

static const char *const lines[][2] = {
	{"a  =  '\\'", "a  =  '\\'"},
	{"\nCASE\n    WHEN a THEN 'b  c'\nEND", "CASE WHEN a THEN 'b  c' END"},
	{"'a\n\\'::text", "E'a\\u000A\\\\'::text"},
	{"E'a\t\\\\'", "E'a\\u0009\\\\'"},
	{"\"a\x1b\\\"", "U&\"a\\001B\\\\\""},
	{"'\x7f'", "E'\\u007F'"},
};

START_TEST(one_line_means_the_same)
{
	ck_assert_str_eq(sql_on_one_line(lines[_i][0]), lines[_i][1]);
}

void
add_sql_text_tests(TCase *tests)
{
	ADD_CASES(tests, names_and_enclosable_pieces_are_known, pieces);
	tcase_add_test(tests, nothing_is_not_a_name);
	ADD_CASES(tests, one_line_means_the_same, lines);
}
