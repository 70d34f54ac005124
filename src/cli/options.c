/* Reads the command line, from one table of commands and one of flags. */
#include "cli/client.h"

#include <limits.h>

#include "common/string.h"
#include "getopt_long.h"
#include "libpq-fe.h"

#include "cli/files.h"
#include "cli/messages.h"

enum
{
	REPORT = 1 << 0,
	MIGRATION = 1 << 1,
	APPLY = 1 << 2,
	CHECK = 1 << 3,
	EXPORT = 1 << 4,
	IMPORT = 1 << 5,
	ADVISING = REPORT | MIGRATION | APPLY,
	ALL = ADVISING | CHECK | EXPORT | IMPORT
};

typedef struct Command
{
	const char *name;
	int bit;
	int (*run)(const Options *);
	Format first_format; /* the default */
	Format last_format;
} Command;

static const Command commands[] = {
	{"report", REPORT, report_run, FORMAT_TEXT, FORMAT_HTML},
	{"migration", MIGRATION, migration_run, FORMAT_SQL, FORMAT_ALEMBIC},
	{"apply", APPLY, apply_run},
	{"check", CHECK, check_run},
	{"export", EXPORT, export_run},
	{"import", IMPORT, import_run},
};

static const char *const format_names[] = {
	[FORMAT_TEXT] = "text",     [FORMAT_JSON] = "json",       [FORMAT_MARKDOWN] = "markdown",
	[FORMAT_HTML] = "html",     [FORMAT_SQL] = "sql",         [FORMAT_RAILS] = "rails",
	[FORMAT_DJANGO] = "django", [FORMAT_ALEMBIC] = "alembic",
};

typedef enum FlagType
{
	FLAG_SWITCH,
	FLAG_TEXT,
	FLAG_NUMBER, /* kept as text, for the server */
	FLAG_CONNINFO
} FlagType;

typedef struct Flag
{
	const char *name;
	char letter;
	int commands;
	FlagType type;
	size_t offset;
	int least;
} Flag;

static const Flag flags[] = {
	{"dbname", 'd', ALL, FLAG_TEXT, offsetof(Options, dbname)},
	{"host", 'h', ALL, FLAG_TEXT, offsetof(Options, host)},
	{"port", 'p', ALL, FLAG_TEXT, offsetof(Options, port)},
	{"username", 'U', ALL, FLAG_TEXT, offsetof(Options, username)},
	{"no-password", 'w', ALL, FLAG_SWITCH, offsetof(Options, no_password)},
	{"password", 'W', ALL, FLAG_SWITCH, offsetof(Options, ask_password)},
	{"format", 0, REPORT | MIGRATION, FLAG_TEXT, offsetof(Options, format_name)},
	{"output", 'o', REPORT | MIGRATION | EXPORT, FLAG_TEXT, offsetof(Options, output)},
	{"max-indexes", 0, ADVISING, FLAG_NUMBER, offsetof(Options, max_indexes)},
	{"max-size", 0, ADVISING, FLAG_TEXT, offsetof(Options, max_size)},
	{"replica", 0, ADVISING | EXPORT, FLAG_CONNINFO, offsetof(Options, replicas)},
	{"prove", 0, REPORT, FLAG_SWITCH, offsetof(Options, prove)},
	{"batches", 0, MIGRATION, FLAG_NUMBER, offsetof(Options, batches), .least = 1},
	{"after", 0, MIGRATION, FLAG_TEXT, offsetof(Options, after)},
	{"include-not-ready", 0, MIGRATION | APPLY, FLAG_SWITCH, offsetof(Options, include_not_ready)},
	{"drop-replaced", 0, APPLY, FLAG_SWITCH, offsetof(Options, drop_replaced)},
	{"retries", 0, APPLY, FLAG_NUMBER, offsetof(Options, retries)},
	{"dry-run", 0, APPLY, FLAG_SWITCH, offsetof(Options, dry_run)},
	{"yes", 'y', APPLY, FLAG_SWITCH, offsetof(Options, yes)},
	{"role", 0, CHECK, FLAG_TEXT, offsetof(Options, role)},
	{"ignore", 0, CHECK, FLAG_TEXT, offsetof(Options, ignore)},
};

/* What getopt_long returns. */
enum
{
	CODE_OPERAND = 1,
	CODE_HELP = UCHAR_MAX + 1,
	CODE_FIRST_FLAG
};

typedef struct Line
{
	Options options;
	bool given[lengthof(flags)];
	Words before_dashes;
	Words after_dashes;
	bool help;
} Line;

void
words_add(Words *words, const char *word)
{
	words->items = pg_realloc(words->items, sizeof(char *) * (words->count + 2));
	words->items[words->count++] = pg_strdup(word);
	words->items[words->count] = NULL;
}

static int
code_of(const Flag *flag)
{
	return flag->letter ? flag->letter : CODE_FIRST_FLAG + (int) (flag - flags);
}

static void
check_number(const Flag *flag, const char *value)
{
	char *end;

	errno = 0;
	if (strtoint(value, &end, 10) < flag->least || errno != 0 || end == value || *end != '\0')
		fail_usage("--%s needs a whole number from %d to %d, not \"%s\"", flag->name, flag->least,
				   INT_MAX, value);
}

/* libpq would take a bare word for a database on the primary.  The value can hold a password. */
static void
check_conninfo(const Flag *flag, const char *value)
{
	PQconninfoOption *parsed = PQconninfoParse(value, NULL);

	if (parsed == NULL)
		fail_usage("--%s needs a URI or a connection string, such as \"host=standby1\"",
				   flag->name);
	PQconninfoFree(parsed);
}

static void
set_flag(Options *options, const Flag *flag, const char *value)
{
	void *member = (char *) options + flag->offset;

	if (flag->type == FLAG_SWITCH)
	{
		*(bool *) member = true;
		return;
	}
	/* To libpq, as to psql, an empty connection flag means the default. */
	if (value[0] == '\0' && flag->commands != ALL)
		fail_usage("--%s needs a value", flag->name);
	if (flag->type == FLAG_NUMBER)
		check_number(flag, value);
	if (flag->type == FLAG_CONNINFO)
	{
		check_conninfo(flag, value);
		words_add(member, value);
	}
	else
		*(const char **) member = value;
}

static void
read_line(Line *line, int argc, char **argv)
{
	struct option longs[lengthof(flags) + 3] = {{"help", no_argument, NULL, CODE_HELP},
												{"version", no_argument, NULL, 'V'}};
	StringInfoData letters;

	/* Operands come in their place, so that what is left at the end followed "--". */
	initStringInfo(&letters);
	appendStringInfoString(&letters, "-:V");
	for (const Flag *flag = flags; flag < flags + lengthof(flags); flag++)
	{
		longs[flag - flags + 2] =
			(struct option){flag->name, flag->type != FLAG_SWITCH, NULL, code_of(flag)};
		if (flag->letter)
			appendStringInfo(&letters, "%c%s", flag->letter, flag->type == FLAG_SWITCH ? "" : ":");
	}
	for (int code, at = 1; (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;
		 at = optind)
	{
		const Words *words = &line->before_dashes;

		if (code == CODE_OPERAND)
			words_add(&line->before_dashes, optarg);
		else if (code == CODE_HELP || (code == '?' && optopt == '?'))
			line->help = true;
		else if (code == 'V')
		{
			print_result(PROGRAM " " IDXADVISE_VERSION "\n");
			exit(EXIT_SUCCESS);
		}
		else if (code == ':')
			fail_usage("%s needs a value", argv[at]);
		else if (code == '?')
			fail_usage("unknown option %s%s", argv[at],
					   words->count > 1 && strcmp(words->items[0], "check") == 0
						   ? "; put -- before the command to run"
						   : "");
		for (const Flag *flag = flags; flag < flags + lengthof(flags); flag++)
			if (code == code_of(flag))
			{
				line->given[flag - flags] = true;
				set_flag(&line->options, flag, optarg);
			}
	}
	while (optind < argc)
		words_add(&line->after_dashes, argv[optind++]);
}

static const Command *
command_named(const char *name)
{
	for (const Command *command = commands; command < commands + lengthof(commands); command++)
		if (strcmp(command->name, name) == 0)
			return command;
	fail_usage("unknown command \"%s\"", name);
}

static Format
format_of(const Command *command, const char *wanted)
{
	StringInfoData known;

	if (wanted == NULL)
		return command->first_format;
	initStringInfo(&known);
	for (Format format = command->first_format; format <= command->last_format; format++)
	{
		if (pg_strcasecmp(format_names[format], wanted) == 0)
			return format;
		appendStringInfo(&known, "%s%s", known.len > 0 ? ", " : "", format_names[format]);
	}
	fail_usage("%s has no format \"%s\", only %s", command->name, wanted, known.data);
}

static void
take_operands(Line *line, const Command *command)
{
	Options *options = &line->options;
	Words operands = {0};

	if (command->bit == CHECK && (line->before_dashes.count > 1 || line->after_dashes.count == 0))
		fail_usage("check needs -- and then the command to run, as in: " PROGRAM
				   " check -- make test");
	for (int i = 1; i < line->before_dashes.count; i++)
		words_add(&operands, line->before_dashes.items[i]);
	for (int i = 0; i < line->after_dashes.count; i++)
		words_add(&operands, line->after_dashes.items[i]);
	if (command->bit & (CHECK | IMPORT))
		options->operands = operands;
	else if (operands.count > (options->dbname == NULL))
		fail_usage("too many arguments: \"%s\"", operands.items[operands.count - 1]);
	else if (operands.count == 1)
		options->dbname = operands.items[0];
}

/* Exits after --help, --version or wrong usage. */
Options
options_parse(int argc, char **argv)
{
	Line line = {0};

	read_line(&line, argc, argv);

	const Command *command =
		line.before_dashes.count > 0 ? command_named(line.before_dashes.items[0]) : NULL;

	if (line.help)
	{
		help_print(command ? command->name : NULL);
		exit(EXIT_SUCCESS);
	}
	if (command == NULL)
		fail_usage("give a command: report, migration, apply, check, export or import");
	for (const Flag *flag = flags; flag < flags + lengthof(flags); flag++)
		if (line.given[flag - flags] && !(flag->commands & command->bit))
			fail_usage("%s has no option --%s", command->name, flag->name);
	take_operands(&line, command);
	line.options.format = format_of(command, line.options.format_name);
	line.options.run = command->run;
	return line.options;
}
