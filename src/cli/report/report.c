/* The command "report": fetches the document, and writes it in the format that was asked for. */
#include "cli/client.h"

#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/report/document.h"
#include "cli/report/html.h"
#include "cli/report/markdown.h"
#include "cli/report/plain.h"
#include "cli/report/report.h"
#include "cli/snapshot/adviser.h"

static char *
report_json(const Report *report)
{
	return json_without_controls(report->json);
}

/* The first is the default. */
static const struct
{
	const char *name;
	char *(*write)(const Report *report);
} formats[] = {{"text", report_plain},
			   {"json", report_json},
			   {"markdown", report_markdown},
			   {"html", report_html}};

int
report_run(const Options *options)
{
	Words names = {0};

	for (size_t i = 0; i < lengthof(formats); i++)
		words_add(&names, formats[i].name);

	int chosen = choose_format("report", &names, options->format);
	Cluster cluster = adviser_open(options);
	Report report = report_collect(&cluster, options, formats[chosen].write == report_plain);

	write_result(options->output, formats[chosen].write(&report));
	return EXIT_SUCCESS;
}
