/*
 * The report as one HTML page.
 *
 * The page has no script, and its Content-Security-Policy lets it load nothing.  It can thus
 * be mailed or kept as a build artifact, though it quotes users' statements.  All text from
 * the database goes through as_html(), and none goes into an attribute.
 */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/html.h"
#include "cli/report/phrases.h"

/* Longer lists of statements start folded. */
#define STATEMENTS_UNFOLDED 3

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\""
	" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<style>\n"
	":root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2430;\n"
	"  --soft: #586474; --line: #dce1e8; --code: #f0f2f6; --waste: #d4622a; --need: #23699e;\n"
	"  --note: #fdf3d7 }\n"
	"@media (prefers-color-scheme: dark) { :root { --page: #12161c; --card: #1b212a;\n"
	"  --ink: #e4e8ee; --soft: #9ba7b6; --line: #303946; --code: #242c37; --waste: #eb8a58;\n"
	"  --need: #6cb2e8; --note: #41371a } }\n"
	"* { box-sizing: border-box }\n"
	"body { max-width: 60rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page);\n"
	"  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }\n"
	"h1 { margin: 0; font-size: 1.7rem; line-height: 1.25 }\n"
	"h2 { margin: 2rem 0 .75rem; font-size: 1.2rem }\n"
	"h3 { margin: 0; font-size: 1.05rem }\n"
	"p { margin: .5rem 0 }\n"
	"article { margin: 0 0 1rem; padding: 1rem 1.25rem; background: var(--card);\n"
	"  border: 1px solid var(--line); border-radius: .5rem }\n"
	"code, pre { font-family: ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace }\n"
	"pre { margin: .5rem 0; padding: .6rem .75rem; max-height: 20rem; overflow-y: auto;\n"
	"  background: var(--code); border-radius: .35rem; font-size: .85rem; white-space: pre-wrap }\n"
	"pre.ddl { border-left: 3px solid var(--need); user-select: all }\n"
	".soft, figcaption, dt { color: var(--soft); font-size: .875rem }\n"
	".note { padding: .5rem .75rem; background: var(--note); border-radius: .35rem }\n"
	".charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr));\n"
	"  gap: .75rem 2.5rem; margin: .9rem 0 }\n"
	"figure { display: grid; grid-template-columns: 3.4rem 1fr auto; gap: .2rem .6rem;\n"
	"  align-items: center; margin: 0; font-size: .9rem }\n"
	"figcaption { grid-column: 1 / -1 }\n"
	"figure b { text-align: right; font-variant-numeric: tabular-nums }\n"
	".bar { height: .85rem; min-width: 3px; border-radius: 2px; background: var(--need);\n"
	"  print-color-adjust: exact }\n"
	".bar.waste { background: var(--waste) }\n"
	"dl { display: flex; flex-wrap: wrap; gap: .4rem 2rem; margin: .9rem 0 }\n"
	"dd { margin: 0; font-weight: 600 }\n"
	"summary { margin-top: .75rem; cursor: pointer; color: var(--need) }\n"
	"@media (max-width: 30rem) { body { padding: 1rem .6rem } article { padding: .8rem }\n"
	"  h1 { font-size: 1.35rem } }\n"
	"</style>\n";

static char *
html_of(Row row, const char *column)
{
	return as_html(text_of(row, column));
}

static void
put_bar(StringInfo page, const char *label, const char *class, double value, double longest)
{
	appendStringInfo(page,
					 "<span>%s</span><div class=\"%s\" style=\"width: %.1f%%\"></div><b>%s</b>\n",
					 label, class, 100 * value / Max(longest, 1), grouped(value));
}

/* Two bars on one scale. */
static void
put_chart(StringInfo page, const char *caption, const char *first_label, double first,
		  const char *second_label, double second)
{
	appendStringInfo(page, "<figure><figcaption>%s</figcaption>\n", caption);
	put_bar(page, first_label, "bar waste", first, Max(first, second));
	put_bar(page, second_label, "bar", second, Max(first, second));
	appendStringInfoString(page, "</figure>\n");
}

/* The rows are those that the reason above them gives; the pages are those of whole statements. */
static void
put_charts(StringInfo page, Row advice)
{
	appendStringInfoString(page, "<div class=\"charts\">\n");
	put_chart(page, "Rows of that scan, as measured", "Read", number_of(advice, "rows_read"),
			  "Kept", number_of(advice, "rows_kept"));
	put_chart(page,
			  is_true(advice, "proved") ? "Pages, as measured with a real build"
										: "Pages, with an estimate for after",
			  "Before", number_of(advice, "pages_before"), "After",
			  number_of(advice, "pages_after"));
	appendStringInfoString(page, "</div>\n");
}

static void
put_statements(StringInfo page, const Report *report, Row advice)
{
	StringInfoData list;
	int count = 0;

	initStringInfo(&list);
	foreach_statement (statement, report->statements, advice)
	{
		const char *proof = report_proof(statement);

		count++;
		appendStringInfo(&list, "<pre>%s</pre>\n<p class=\"soft\">%s%s%s</p>\n",
						 html_of(statement, "query"), report_usage(statement),
						 proof ? "<br>Proof: " : "", proof ? as_html(proof) : "");
	}
	appendStringInfo(page, "<details%s><summary>Serves %s</summary>\n%s</details>\n",
					 count <= STATEMENTS_UNFOLDED ? " open" : "",
					 counted(count, "statement", "statements"), list.data);
}

/* Writes one index's card. */
static void
put_advice(StringInfo page, const Report *report, Row advice)
{
	appendStringInfo(page, "<article class=\"advice\">\n<h3>%s. <code>%s</code></h3>\n<p>%s.</p>\n",
					 text_of(advice, "rank"), as_html(visible(report_index(advice))),
					 html_of(advice, "reason"));
	if (has(advice, "caveat"))
		appendStringInfo(page, "<p class=\"note\"><b>%s:</b> %s.</p>\n",
						 is_true(advice, "ready") ? "Caveat" : "Not ready",
						 html_of(advice, "caveat"));
	if (has(advice, "rows_read")) /* release 1.0 gives no figures */
		put_charts(page, advice);
	appendStringInfo(page,
					 "<dl><div><dt>Wasteful calls</dt><dd>%s</dd></div>\n"
					 "<div><dt>Would have saved</dt><dd>about %s ms</dd></div>\n"
					 "<div><dt>Size</dt><dd>%s%s</dd></div>\n",
					 grouped(number_of(advice, "calls")),
					 grouped(number_of(advice, "est_saved_ms")),
					 has(advice, "index_bytes") ? "" : "about ", text_of(advice, "size"));
	if (has(advice, "est_own_pages"))
		appendStringInfo(page, "<div><dt>Own gain in those calls</dt><dd>about %s</dd></div>\n",
						 counted(number_of(advice, "est_own_pages"), "page", "pages"));
	if (has(advice, "needed"))
		appendStringInfo(page, "<div><dt>Needs</dt><dd>%s</dd></div>\n", html_of(advice, "needed"));
	if (has(advice, "replaced"))
		appendStringInfo(page, "<div><dt>Replaces</dt><dd>%s</dd></div>\n",
						 html_of(advice, "replaced"));
	appendStringInfo(page, "</dl>\n<pre class=\"ddl\">%s;</pre>\n", html_of(advice, "ddl"));
	foreach_statement (statement, report->slowed, advice)
		appendStringInfo(page,
						 "<div class=\"note\"><b>It slowed this statement:</b>\n<pre>%s</pre>\n"
						 "Proof: %s</div>\n",
						 html_of(statement, "query"), as_html(report_proof(statement)));
	put_statements(page, report, advice);
	appendStringInfoString(page, "</article>\n");
}

static void
put_drop(StringInfo page, Row drop)
{
	appendStringInfo(page,
					 "<article class=\"drop\">\n<h3><code>%s</code></h3>\n<p>%s, %s.</p>\n"
					 "<pre class=\"ddl\">%s;</pre>\n"
					 "<details><summary>To bring it back</summary><pre>%s;</pre></details>\n"
					 "</article>\n",
					 as_html(visible(text_of(drop, "index_name"))), text_of(drop, "size"),
					 as_html(drop_reason(drop)), html_of(drop, "ddl"), html_of(drop, "restore"));
}

static void
put_unadvised(StringInfo page, Row statement)
{
	appendStringInfo(page,
					 "<article class=\"unadvised\">\n<p><b><code>%s</code>:</b> %s.</p>\n"
					 "<pre>%s</pre>\n</article>\n",
					 html_of(statement, "verdict"), html_of(statement, "detail"),
					 html_of(statement, "query"));
}

char *
report_html(const Report *report)
{
	const char *database = html_of(report->header, "database");
	StringInfoData page;

	initStringInfo(&page);
	appendStringInfo(&page,
					 "%s<title>Index advice for %s</title>\n</head>\n<body>\n"
					 "<header><h1>Index advice for %s</h1>\n<p>%s</p></header>\n<main>\n",
					 head, database, database, report_summary(report));
	if (PQntuples(report->advice) > 0)
		appendStringInfoString(&page, "<h2>Indexes to build, best first</h2>\n");
	foreach_row (advice, report->advice)
		put_advice(&page, report, advice);
	if (drops_heading(&report->drops) != NULL)
		appendStringInfo(&page, "<h2>%s</h2>\n", drops_heading(&report->drops));
	foreach_row (remark, report->drops.remarks)
		appendStringInfo(&page, "<p class=\"note\"><b>%s:</b> %s.</p>\n", html_of(remark, "label"),
						 html_of(remark, "text"));
	foreach_row (drop, report->drops.rows)
		put_drop(&page, drop);
	if (PQntuples(report->unadvised) > 0)
		appendStringInfoString(&page, "<h2>Statements without advice</h2>\n");
	foreach_row (statement, report->unadvised)
		put_unadvised(&page, statement);
	appendStringInfo(&page,
					 "</main>\n<footer class=\"soft\">%sWritten by " PROGRAM " " IDXADVISE_VERSION
					 " at %s.</footer>\n</body>\n</html>\n",
					 PQntuples(report->advice) > 0
						 ? "Bars of pages are for one run of each statement that the index serves. "
						   "Own gain is what an index saves once the other advised indexes exist. "
						 : "",
					 html_of(report->header, "generated_at"));
	return page.data;
}
