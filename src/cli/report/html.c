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
	"ul { margin: .75rem 0; padding-left: 1.2rem } li:first-child { font-weight: 600 }\n"
	"a { color: inherit; text-decoration-color: var(--need) }\n"
	"section + section { margin-top: 4rem }\n"
	".tag { padding: 0 .45rem; border-radius: 1rem; background: var(--note); font-size: .8rem;\n"
	"  font-weight: 600; white-space: nowrap }\n"
	"table { width: 100%; border-collapse: collapse; font-size: .9rem;\n"
	"  font-variant-numeric: tabular-nums }\n"
	"th { color: var(--soft); font-size: .8rem; font-weight: 400; overflow-wrap: normal }\n"
	"th, td { padding: .4rem .5rem; text-align: right }\n"
	"td { white-space: nowrap }\n"
	"tbody tr { border-top: 1px solid var(--line) }\n"
	".index { width: 100%; text-align: left; white-space: normal }\n"
	".gain { min-width: 7rem; background: linear-gradient(var(--need), var(--need)) no-repeat\n"
	"  0 calc(100% - .3rem); print-color-adjust: exact }\n"
	"@media (max-width: 44rem) { tr { display: grid; grid-template-columns: repeat(4, 1fr) }\n"
	"  th, td { padding: .2rem .2rem .5rem } .gain { min-width: 0 } td { white-space: normal }\n"
	"  .index { grid-column: 1 / -1; padding-bottom: 0 } }\n"
	"@media (max-width: 30rem) { body { padding: 1rem .6rem } article { padding: .8rem }\n"
	"  h1 { font-size: 1.35rem } }\n"
	"</style>\n";

static char *
html_of(Row row, const char *column)
{
	return as_html(text_of(row, column));
}

/* For a name, whose line ends are shown and not obeyed. */
static char *
html_line(Row row, const char *column)
{
	return as_html(visible(text_of(row, column)));
}

static void
put_bar(StringInfo page, const char *label, const char *class, double value, double longest)
{
	appendStringInfo(page,
					 "<span>%s</span><div class=\"%s\" style=\"width: %.1f%%\"></div><b>%s</b>\n",
					 label, class, longest > 0 ? 100 * value / longest : 0, figure_text(value));
}

/* Two bars on one scale, from two columns of the row.  The longer is the wasteful one. */
static void
put_chart(StringInfo page, const char *caption, Row row, const char *first_label,
		  const char *first_column, const char *second_label, const char *second_column)
{
	double first = number_of(row, first_column);
	double second = number_of(row, second_column);

	appendStringInfo(page, "<figure><figcaption>%s</figcaption>\n", caption);
	put_bar(page, first_label, first > second ? "bar waste" : "bar", first, Max(first, second));
	put_bar(page, second_label, second > first ? "bar waste" : "bar", second, Max(first, second));
	appendStringInfoString(page, "</figure>\n");
}

static void
put_pages_chart(StringInfo page, Row advice)
{
	put_chart(page,
			  is_true(advice, "proved") ? "Pages, as measured in a proof"
										: "Pages, with an estimate for after",
			  advice, "Before", "pages_before", "After", "pages_after");
}

static const char *
tags_of(Row advice)
{
	return psprintf("%s%s", is_true(advice, "ready") ? "" : " <span class=\"tag\">not ready</span>",
					is_true(advice, "is_new") ? " <span class=\"tag\">new</span>" : "");
}

/* Names the card of an index or a remedy, from its database's position on the page. */
static char *
anchor_of(Row advice, int position)
{
	return psprintf("%c%d-%d", text_of(advice, "label")[0] == 'R' ? 'r' : 'i', position,
					advice.number + 1);
}

static void
put_rows(StringInfo page, const PGresult *rows, int position)
{
	foreach_row (row, rows)
		appendStringInfo(page,
						 "<tr><td class=\"index\">%s. <a href=\"#%s\"><code>%s</code></a>%s"
						 " <code class=\"soft\">%s</code></td>\n<td>%s</td><td>%s</td><td>%s</td>"
						 "<td class=\"gain\" style=\"background-size: %.0f%% 3px\">%s</td></tr>\n",
						 html_of(row, "label"), anchor_of(row, position), html_line(row, "heading"),
						 tags_of(row), html_line(row, "advice_id"), html_of(row, "size"),
						 report_figure(row, "pages_saved"), html_of(row, "running_size"),
						 100 * Max(number_of(row, "running_share"), 0), as_html(report_gain(row)));
}

static void
put_overview(StringInfo page, const Report *report, int position)
{
	Row first = {PQntuples(report->advice) > 0 ? report->advice : report->remedies};

	appendStringInfoString(page, "<article><table>\n<thead><tr><th class=\"index\">Advice</th>"
								 "<th>Size</th><th>Pages saved</th><th>Running size</th>"
								 "<th>Running gain</th></tr></thead>\n<tbody>\n");
	put_rows(page, report->advice, position);
	put_rows(page, report->remedies, position);
	appendStringInfo(page, "</tbody></table>\n<p class=\"soft\">%s" TABLE_NOTE "</p></article>\n",
					 has(first, "proof_verdict") ? "" : "All figures are estimates. ");
}

static void
open_card(StringInfo page, const char *class, Row advice, int position)
{
	appendStringInfo(page,
					 "<article class=\"%s\" id=\"%s\">\n"
					 "<h3>%s. <code>%s</code>%s <code class=\"soft\">%s</code></h3>\n",
					 class, anchor_of(advice, position), html_of(advice, "label"),
					 html_line(advice, "heading"), tags_of(advice), html_line(advice, "advice_id"));
}

/* Leaves the note out if the column is empty. */
static void
put_note(StringInfo page, const char *class, const char *label, Row row, const char *column)
{
	if (has(row, column))
		appendStringInfo(page, "<p class=\"%s\"><b>%s:</b> %s.</p>\n", class, label,
						 html_of(row, column));
}

static void
put_proof_note(StringInfo page, Row advice)
{
	put_note(page, strcmp(text_of(advice, "proof_verdict"), "helps") == 0 ? "" : "note", "Proof",
			 advice, "proof_summary");
}

/* Leaves the term out if the column is empty. */
static void
put_term(StringInfo page, const char *term, Row row, const char *column)
{
	if (has(row, column))
		appendStringInfo(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", term, html_of(row, column));
}

/* Ends the card of an index or a remedy. */
static void
put_statements(StringInfo page, const Report *report, Row advice)
{
	StringInfoData list;
	int count = 0;

	foreach_statement (statement, report->slowed, advice)
		appendStringInfo(page,
						 "<div class=\"note\"><b>It harmed this statement:</b>\n<pre>%s</pre>\n"
						 "Proof: %s</div>\n",
						 html_of(statement, "excerpt"), as_html(report_proof(statement)));
	initStringInfo(&list);
	foreach_statement (statement, report->statements, advice)
	{
		const char *proof = report_proof(statement);

		count++;
		appendStringInfo(&list, "<pre>%s</pre>\n<p class=\"soft\">%s%s%s</p>\n",
						 html_of(statement, "excerpt"), report_usage(statement),
						 proof ? "<br>Proof: " : "", proof ? as_html(proof) : "");
	}
	appendStringInfo(page, "<details%s><summary>Serves %s</summary>\n%s</details>\n</article>\n",
					 count <= STATEMENTS_UNFOLDED ? " open" : "",
					 counted(count, "statement", "statements"), list.data);
}

/* The rows are those that the reason above them gives; the pages are those of whole statements. */
static void
put_advice(StringInfo page, const Report *report, int position, Row advice)
{
	open_card(page, "advice", advice, position);
	appendStringInfo(page, "<p>%s.</p>\n", html_of(advice, "reason"));
	put_note(page, "note", is_true(advice, "ready") ? "Caveat" : "Not ready", advice, "caveat");
	put_proof_note(page, advice);
	if (has(advice, "rows_read")) /* release 1.0 gives no figures */
	{
		appendStringInfoString(page, "<div class=\"charts\">\n");
		put_chart(page, "Rows of that scan", advice, "Read", "rows_read", "Kept", "rows_kept");
		put_pages_chart(page, advice);
		appendStringInfoString(page, "</div>\n");
	}
	appendStringInfo(page,
					 "<dl><div><dt>Wasteful calls</dt><dd>%s</dd></div>\n"
					 "<div><dt>Size</dt><dd>%s%s</dd></div>\n",
					 figure_text(number_of(advice, "calls")),
					 report_about(has(advice, "index_bytes")), html_of(advice, "size"));
	if (!is_true(advice, "proved"))
		appendStringInfo(page, "<div><dt>Would have saved</dt><dd>about %s ms</dd></div>\n",
						 figure_text(number_of(advice, "est_saved_ms")));
	if (has(advice, "pages_saved"))
		appendStringInfo(page, "<div><dt>Own gain in those calls</dt><dd>about %s</dd></div>\n",
						 counted(number_of(advice, "pages_saved"), "page", "pages"));
	put_term(page, "Needs", advice, "needed");
	put_term(page, "Replaces", advice, "replaced");
	appendStringInfo(page, "</dl>\n<pre class=\"ddl\">%s;</pre>\n", html_of(advice, "ddl"));
	put_statements(page, report, advice);
}

static void
put_remedy(StringInfo page, const Report *report, int position, Row remedy)
{
	open_card(page, "remedy", remedy, position);
	put_note(page, "", "Cause", remedy, "reason");
	if (is_true(remedy, "blocks"))
		appendStringInfoString(
			page, "<p class=\"note\"><b>Caveat:</b> it blocks the table while it runs.</p>\n");
	put_proof_note(page, remedy);
	if (has(remedy, "pages_after"))
	{
		appendStringInfoString(page, "<div class=\"charts\">\n");
		put_pages_chart(page, remedy);
		appendStringInfoString(page, "</div>\n");
	}
	if (has(remedy, "condition_before"))
		appendStringInfo(page, "<p class=\"soft\">%s</p><pre>%s</pre>\n",
						 has(remedy, "condition_after") ? "Change" : "Look at",
						 html_of(remedy, "condition_before"));
	if (has(remedy, "condition_after"))
		appendStringInfo(page, "<p class=\"soft\">To</p><pre class=\"ddl\">%s</pre>\n",
						 html_of(remedy, "condition_after"));
	if (has(remedy, "script"))
		appendStringInfo(page, "<pre class=\"ddl\">%s;</pre>\n", html_of(remedy, "script"));
	put_statements(page, report, remedy);
}

/* The statements come with the greatest change first, and the later ones start folded. */
static void
put_outcome(StringInfo page, const Report *report, Row outcome)
{
	bool vanished = strcmp(text_of(outcome, "index_state"), "vanished") == 0;
	int count = 0;

	appendStringInfo(page, "<article class=\"outcome\">\n<h3><code>%s</code></h3>\n",
					 html_line(outcome, "index_name"));
	put_note(page,
			 vanished || strcmp(text_of(outcome, "index_status"), "slower") == 0 ? "note" : "",
			 "Outcome", outcome, "summary");
	if (vanished)
		appendStringInfo(page, "<pre class=\"ddl\">%s;</pre>\n", html_of(outcome, "ddl"));
	foreach_statement (statement, report->statements, outcome)
	{
		if (count++ == STATEMENTS_UNFOLDED)
			appendStringInfoString(page, "<details><summary>More statements</summary>\n");
		appendStringInfo(page, "<pre>%s</pre>\n<p class=\"soft\">%s</p>\n",
						 html_of(statement, "excerpt"), as_html(report_traffic(statement)));
		if (!has(statement, "pages_after"))
			continue;
		appendStringInfoString(page, "<div class=\"charts\">\n");
		put_chart(page, "Pages a call", statement, "Before", "pages_before", "After",
				  "pages_after");
		put_chart(page, "Milliseconds a call", statement, "Before", "ms_before", "After",
				  "ms_after");
		appendStringInfoString(page, "</div>\n");
	}
	appendStringInfo(page, "%s</article>\n", count > STATEMENTS_UNFOLDED ? "</details>\n" : "");
}

static void
put_drop(StringInfo page, Row drop)
{
	appendStringInfo(page,
					 "<article class=\"drop\">\n<h3><code>%s</code></h3>\n<p>%s, %s.</p>\n"
					 "<pre class=\"ddl\">%s;</pre>\n"
					 "<details><summary>To bring it back</summary><pre>%s;</pre></details>\n"
					 "</article>\n",
					 html_line(drop, "index_name"), text_of(drop, "size"),
					 as_html(drop_reason(drop)), html_of(drop, "ddl"), html_of(drop, "restore"));
}

static void
put_heading(StringInfo page, bool needed, const char *heading)
{
	if (needed)
		appendStringInfo(page, "<h2>%s</h2>\n", heading);
}

static void
put_unadvised(StringInfo page, const Report *report, bool solved, const char *heading)
{
	put_heading(page, count_unadvised(report, solved) > 0, heading);
	foreach_row (statement, report->unadvised)
		if (is_true(statement, "solved") == solved)
			appendStringInfo(page,
							 "<article class=\"unadvised\">\n<p><b><code>%s</code>:</b> %s.</p>\n"
							 "<pre>%s</pre>\n</article>\n",
							 html_of(statement, "verdict"), html_of(statement, "detail"),
							 html_of(statement, "excerpt"));
}

static void
put_database(StringInfo page, const Report *report, int position)
{
	Words summary = report_summary(report);

	appendStringInfo(page, "<section><h1>Index advice for %s</h1>\n<ul>\n",
					 html_line((Row){report->header}, "database"));
	for (int i = 0; i < summary.count; i++)
		appendStringInfo(page, "<li>%s</li>\n", as_html(summary.items[i]));
	appendStringInfoString(page, "</ul>\n");
	if (has_table(report))
		put_overview(page, report, position);
	put_heading(page, PQntuples(report->advice) > 0, "Advised indexes, best first");
	foreach_row (advice, report->advice)
		put_advice(page, report, position, advice);
	put_heading(page, PQntuples(report->remedies) > 0, "Other remedies, best first");
	foreach_row (remedy, report->remedies)
		put_remedy(page, report, position, remedy);
	put_heading(page, PQntuples(report->outcomes) > 0, "Indexes built, and what came of them");
	foreach_row (outcome, report->outcomes)
		put_outcome(page, report, outcome);
	put_heading(page, drops_heading(&report->drops) != NULL, drops_heading(&report->drops));
	foreach_row (remark, report->drops.remarks)
		put_note(page, "note", html_of(remark, "label"), remark, "text");
	foreach_row (drop, report->drops.rows)
		put_drop(page, drop);
	put_unadvised(page, report, false, "Statements without advice");
	put_unadvised(page, report, true, "Statements that have an index now");
	appendStringInfoString(page, "</section>\n");
}

char *
report_html(const Report *reports, int count)
{
	Row first = {reports->header};
	StringInfoData page;

	initStringInfo(&page);
	appendStringInfo(&page, "%s<title>Index advice for %s</title>\n</head>\n<body>\n<main>\n", head,
					 count == 1 ? html_line(first, "database")
								: counted(count, "database", "databases"));
	for (int i = 0; i < count; i++)
		put_database(&page, &reports[i], i + 1);
	appendStringInfo(&page,
					 "</main>\n<footer class=\"soft\">Bars of pages are for one run of each "
					 "statement. Written by " PROGRAM " " IDXADVISE_VERSION
					 " at %s.</footer>\n</body>\n</html>\n",
					 html_of(first, "generated_at"));
	return page.data;
}
