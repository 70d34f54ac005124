/* The tokenizer splits SQL where the server's scanner would, and accepts any bytes. */
#include <string.h>

#include "sqltext/statement_text.h"
#include "unit.h"

/* Each token as a letter for its kind, then its text in braces; "!" if it is unterminated. */
static const char *
split(const char *sql, bool backslashes)
{
	static const char letters[] = {
		[TOKEN_WORD] = 'w',        [TOKEN_NAME] = 'q',      [TOKEN_STRING] = 's',
		[TOKEN_NUMBER] = 'n',      [TOKEN_PARAMETER] = 'p', [TOKEN_OPERATOR] = 'o',
		[TOKEN_PUNCTUATION] = 'x', [TOKEN_COMMENT] = 'c'};
	Tokens tokens = {text_span(sql), backslashes};
	const char *result = "";

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
		result = format("%s%c{%s}%s", result, letters[token.kind], span_text(token.span),
						token.unterminated ? "!" : "");
	return result;
}

static const char *const splits[][2] = {
	{" \t\r\n\f", ""},
	{"SELECT a_1$, größe", "w{SELECT}w{a_1$}x{,}w{größe}"},
	{"\"a \"\" b\".c", "q{\"a \"\" b\"}x{.}w{c}"},
	{"'it''s' '\\' x", "s{'it''s'}s{'\\'}w{x}"},
	{"E'\\'' e'\\\\' x", "s{E'\\''}s{e'\\\\'}w{x}"},
	{"E'a' -- b\n'\\'' x '\\'", "s{E'a' -- b\n'\\''}w{x}s{'\\'}"},
	{"0x1e--'", "n{0x1e}c{--'}"},
	{"b'01' X'ff' N'a' date'a'", "s{b'01'}s{X'ff'}s{N'a'}w{date}s{'a'}"},
	{"U&'\\0061' u&\"a\" u&a", "s{U&'\\0061'}q{u&\"a\"}w{u}o{&}w{a}"},
	{"$$a'b$$ $x$ $$ $x$ $12", "s{$$a'b$$}s{$x$ $$ $x$}p{$12}"},
	{"1 1.5 .5 1e-3 0xFF 1_000", "n{1}n{1.5}n{.5}n{1e-3}n{0xFF}n{1_000}"},
	{"a::int[1:2]", "w{a}x{::}w{int}x{[}n{1}x{:}n{2}x{]}"},
	{"a<=b->>c@>d", "w{a}o{<=}w{b}o{->>}w{c}o{@>}w{d}"},
	{"a=-1", "w{a}o{=}o{-}n{1}"},
	{"a#-b", "w{a}o{#-}w{b}"},
	{"a=--b\r\nc", "w{a}o{=}c{--b}w{c}"},
	{"a*/* b /* c */ ' */d", "w{a}o{*}c{/* b /* c */ ' */}w{d}"},
	{"'open", "s{'open}!"},
	{"E'open\\", "s{E'open\\}!"},
	{"\"open", "q{\"open}!"},
	{"$a$ open $b$", "s{$a$ open $b$}!"},
	{"/* /* */", "c{/* /* */}!"},
	{"$", "x{$}"},
};

START_TEST(splits_like_the_server)
{
	ck_assert_str_eq(split(splits[_i][0], false), splits[_i][1]);
}

START_TEST(backslashes_escape_only_in_strings)
{
	ck_assert_str_eq(split("'\\'' \"\\\" x", true), "s{'\\''}q{\"\\\"}w{x}");
}

START_TEST(keywords_match_whole_and_in_any_case)
{
	Tokens tokens = {text_span("/* a */ SeLeCt"), false};
	Token token = token_next_code(&tokens);

	ck_assert(token_is(&token, "select"));
	ck_assert(!token_is(&token, "selec"));
	ck_assert(!token_is(&token, "selects"));
}

static bool
lies_within(Span part, Span whole)
{
	return whole.start <= part.start && part.start <= part.end && part.end <= whole.end;
}

/* The text has no terminator, so that a memory checker sees any read past its end. */
START_TEST(any_text_is_read_within_its_bounds)
{
	static const char *const pieces[] = {
		"'",    "\"", "$",        "\\",    "e",    "u&",      "/*",        "*/", "-",
		"1",    ".",  ",",        "(",     ")",    "[",       ";",         " ",  "\n",
		"\xff", ":",  "explain ", "copy ", " as ", "create ", " with data"};
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++)
	{
		const char *sql = "";

		for (int n = random_below(&seed, 12); n > 0; n--)
			sql = format("%s%s", sql, pieces[random_below(&seed, LENGTH(pieces))]);

		size_t length = strlen(sql);
		const char *copy = memmove(host_alloc(length), sql, length);
		Span text = {copy, copy + length};
		Tokens tokens = {text, round % 2};
		bool sound = lies_within(statement_unwrap(text, false), text) &&
					 lies_within(statement_find(text, NULL, false), text) &&
					 strlen(statement_normalize(text, false).text) <= 2 * length;

		for (Token token; sound && (token = token_next(&tokens)).kind != TOKEN_END;)
			sound = lies_within(token.span, text) && token.span.start < token.span.end;
		if (!sound)
			ck_abort_msg("out of bounds for: %s", sql);
	}
}

void
add_tokens_tests(TCase *tests)
{
	ADD_CASES(tests, splits_like_the_server, splits);
	tcase_add_test(tests, backslashes_escape_only_in_strings);
	tcase_add_test(tests, keywords_match_whole_and_in_any_case);
	tcase_add_test(tests, any_text_is_read_within_its_bounds);
}
