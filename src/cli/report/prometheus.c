/*
 * The report in Prometheus's text format, as for the node exporter's textfile collector.
 *
 * Every metric is a gauge, since evidence fades and can be reset.  No statement's text becomes a
 * label: each new value would start another time series.
 */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/prometheus.h"

/* A label, and the column that gives its value. */
typedef const char *const Label[2];

/* Each list ends with an empty label. */
static Label no_labels[] = {{NULL}};
static Label index_labels[] = {{"id", "advice_id"}, {"index", "heading"}, {NULL}};
static Label remedy_labels[] = {
	{"id", "advice_id"}, {"kind", "kind"}, {"table", "table_name"}, {NULL}};
static Label outcome_labels[] = {
	{"index", "index_name"}, {"state", "index_state"}, {"status", "index_status"}, {NULL}};

#define OF_DATABASE offsetof(Report, header), no_labels
#define OF_INDEX offsetof(Report, advice), index_labels
#define OF_REMEDY offsetof(Report, remedies), remedy_labels
#define OF_OUTCOME offsetof(Report, outcomes), outcome_labels

typedef struct Metric
{
	const char *name;
	size_t rows; /* the offset in Report of the rows that each give a sample */
	Label *labels;
	const char *column;
	const char *help;
} Metric;

static const Metric metrics[] = {
	{"advised_indexes", OF_DATABASE, "indexes", "Indexes that are advised."},
	{"advised_remedies", OF_DATABASE, "remedies", "Other remedies that are advised."},
	{"droppable_indexes", OF_DATABASE, "drops", "Indexes that can be dropped."},
	{"slower_indexes", OF_DATABASE, "slower", "New indexes that have made statements slower."},
	{"vanished_indexes", OF_DATABASE, "vanished", "Indexes that helped and are gone."},
	{"wasteful_statements", OF_DATABASE, "wasteful_statements", "Statements that wasted rows."},
	{"recorded_pages", OF_DATABASE, "recorded_pages", "Pages that those statements touched."},
	{"recorded_pages_ratio", OF_DATABASE, "database_share", "Their share of the database's pages."},
	{"evidence_end_timestamp_seconds", OF_DATABASE, "period_end", "When waste was last recorded."},
	{"index_saved_pages", OF_INDEX, "pages_saved", "Pages that an advised index would have saved."},
	{"index_size_bytes", OF_INDEX, "bytes", "The size of an advised index."},
	{"remedy_saved_pages", OF_REMEDY, "pages_saved", "Pages that a remedy would have saved."},
	{"outcome_saved_pages", OF_OUTCOME, "pages_saved", "Pages that a built index has saved."},
};

static char *
label_value(Row row, const char *column)
{
	return backslashed(visible(text_of(row, column)), "\\\"");
}

/* A figure that is not known has no sample. */
static void
put_samples(StringInfo text, const Metric *metric, const Report *report)
{
	foreach_row (row, *(PGresult *const *) ((const char *) report + metric->rows))
	{
		if (!has(row, metric->column))
			continue;
		appendStringInfo(text, PROGRAM "_%s{datname=\"%s\"", metric->name,
						 label_value((Row){report->header}, "database"));
		for (Label *label = metric->labels; (*label)[0] != NULL; label++)
			appendStringInfo(text, ",%s=\"%s\"", (*label)[0], label_value(row, (*label)[1]));
		appendStringInfo(text, "} %s\n", text_of(row, metric->column));
	}
}

/* The format wants all the samples of a metric together, whatever their databases. */
char *
report_prometheus(const Report *reports, int count)
{
	StringInfoData text;

	initStringInfo(&text);
	for (const Metric *metric = metrics; metric < metrics + lengthof(metrics); metric++)
	{
		appendStringInfo(&text, "# HELP " PROGRAM "_%s %s\n# TYPE " PROGRAM "_%s gauge\n",
						 metric->name, metric->help, metric->name);
		for (int i = 0; i < count; i++)
			put_samples(&text, metric, &reports[i]);
	}
	return text.data;
}
