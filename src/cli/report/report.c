/* The command "report": fetches the document, and writes it in the format that was asked for. */
#include "cli/client.h"

#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/report/databases.h"
#include "cli/report/html.h"
#include "cli/report/markdown.h"
#include "cli/report/plain.h"
#include "cli/report/prometheus.h"
#include "cli/report/report.h"
#include "cli/snapshot/adviser.h"

/* One object for each database, with commas between them. */
static char *
report_json(const Report *reports, int count)
{
	Words objects = {0};

	for (int i = 0; i < count; i++)
		words_add(&objects, json_without_controls(reports[i].json));
	return words_joined(&objects, ",\n");
}

/* The first is the default. */
static const struct
{
	const char *name;
	char *(*write)(const Report *reports, int count);
} formats[] = {{"text", report_plain},
			   {"json", report_json},
			   {"markdown", report_markdown},
			   {"html", report_html},
			   {"prometheus", report_prometheus}};

/* Has a proof found that the index or the remedy adds nothing, or does harm? */
static bool
is_disproved(Row advice)
{
	const char *verdict = text_of(advice, "proof_verdict");

	return strcmp(verdict, "no_gain") == 0 || strcmp(verdict, "harms") == 0;
}

/* Is there something to do?  A cure that is only named may have to be lived with. */
static bool
has_advice(const Report *report)
{
	foreach_row (index, report->advice)
		if (is_true(index, "ready") && !is_disproved(index))
			return true;
	foreach_row (remedy, report->remedies)
		if ((has(remedy, "script") || has(remedy, "query")) && !is_disproved(remedy))
			return true;
	return false;
}

int
report_run(const Options *options)
{
	Words names = {0};

	for (size_t i = 0; i < lengthof(formats); i++)
		words_add(&names, formats[i].name);

	int chosen = choose_format("report", &names, options->format);
	bool with_lines = formats[chosen].write == report_plain;
	Report single;
	Report *reports = &single;
	int count = 1;

	if (options->all)
		count = collect_all_databases(options, with_lines, &reports);
	else
	{
		Cluster cluster = adviser_open(options);

		single = report_collect(&cluster, options, with_lines);
	}

	const char *result = formats[chosen].write(reports, count);

	write_result(options->output, options->all && formats[chosen].write == report_json
									  ? psprintf("[\n%s]\n", result)
									  : result);
	for (int i = 0; i < count && options->fail_on_advice; i++)
		if (has_advice(&reports[i]))
			return EXIT_MISSING_INDEX;
	return EXIT_SUCCESS;
}
