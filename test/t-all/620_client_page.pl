# The HTML report, as Chromium lays it out at desktop and phone widths.

use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('page');
my $folder = PostgreSQL::Test::Utils::tempdir;

waste_items($node);
sql($node, 'SELECT * FROM items WHERE batch = 7; CREATE INDEX ON items (batch);' . 'SELECT * FROM items WHERE batch = 7;' x 5);
waste_unready($node);
waste_awkward($node);
sql($node, 'SELECT * FROM items WHERE random() < 0; CREATE INDEX items_id_again ON items (id)');
sql($node, "CREATE INDEX ON items (note); SELECT pg_create_physical_replication_slot('spare')");
succeeds(client(qw(report --format html --output), "$folder/report.html"), 'the page is written');
my $report = decode_json(client(qw(report --format json))->{out});

# The report may run no script, so another page measures it, in frames.
write_file("$folder/measure.html", <<'HTML');
<!DOCTYPE html>
<iframe src="report.html" width="1280" height="900" frameborder="0"></iframe>
<iframe src="report.html" width="340" height="700" frameborder="0"></iframe>
<script>
onload = () => {
  const facts = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const all = (selector, read) => [...page.querySelectorAll(selector)].map(read);
    const root = page.documentElement;
    return {
      overflow: root.scrollWidth - root.clientWidth,
      foreign: all("script, img, iframe, object, [src], [onerror], a:not([href^='#']), link:not([href='data:,'])",
                   element => element.outerHTML),
      rows: all("tbody a", link => page.querySelector(link.hash + " h3 code").textContent == link.textContent),
      gains: all(".gain", cell => cell.textContent),
      outcome: all(".outcome .bar", element => element.getBoundingClientRect().width),
      ddl: all(".advice .ddl", element => element.textContent),
      titles: all("h2, h3", element => element.textContent),
      notes: all(".note, .unadvised p", element => element.textContent),
      statements: all("details[open] pre", element => element.textContent),
      bars: all(".advice .bar", element => element.getBoundingClientRect().width),
      charts: all("#i1-1 figure", element => element.getBoundingClientRect().top),
    };
  });
  document.body.textContent = "FACTS " + encodeURIComponent(JSON.stringify(facts));
};
</script>
HTML

# Its own sandbox needs privileges that containers lack.  No name resolves, so it stays offline.
my $dom = succeeds(
	capture(
		[
			qw(chromium --headless --no-sandbox --disable-gpu --allow-file-access-from-files),
			qw(--disable-background-networking --disable-component-update),
			'--host-resolver-rules=MAP * ~NOTFOUND',
			"--user-data-dir=$folder/profile", '--dump-dom', "file://$folder/measure.html"
		]),
	'Chromium loads it');
my ($facts) = $dom =~ /<body>FACTS ([^<\s]+)/ or die "the page was not measured:\n$dom\n";
my ($desktop, $phone) = @{ decode_json($facts =~ s/%(..)/chr hex $1/ger) };

for my $view ($desktop, $phone)
{
	is($view->{overflow}, 0, 'nothing is wider than the window');
	for my $advice (@{ $report->{advice} })
	{
		for my $pair ([qw(rows_read rows_kept)], [qw(pages_before pages_after)])
		{
			my ($long, $short) = splice @{ $view->{bars} }, 0, 2;
			my $due = $long * $advice->{ $pair->[1] } / $advice->{ $pair->[0] };

			# The shortest bar is 3 pixels wide.
			ok($long > 100 && $short > 0 && abs($short - $due) <= 3, "@$pair are drawn to scale")
			  or diag("$long and $short pixels");
		}
	}
}
is($desktop->{charts}[1], $desktop->{charts}[0], 'charts stand side by side on a desktop');
cmp_ok($phone->{charts}[1], '>', $phone->{charts}[0], 'and one above the other on a phone');

is(scalar @{ $report->{advice} }, 3, 'three indexes are advised');
is_deeply($desktop->{ddl}, [ map { "$_->{ddl};" } @{ $report->{advice} } ], 'in order, to the letter');
is(scalar(grep { $_ } @{ $desktop->{rows} }), 3, 'each row of the table leads to its index');
is($desktop->{gains}[-1], '100%', 'and the last has all the gain');
my ($outcome) = map { @{ $_->{statements} } } grep { $_->{index_name} =~ /batch/ } @{ $report->{outcomes} };
my ($before, $after) = @{ $desktop->{outcome} };
ok($before > 100 && abs($after - $before * $outcome->{pages_after} / $outcome->{pages_before}) <= 3,
	'an outcome is drawn before and after');
is_deeply($desktop->{foreign}, [], 'nothing on the page runs or loads');
like("@{ $desktop->{statements} }", qr/<img src=x onerror=alert\(1\)>/, 'tags in a statement are text');
like("@{ $desktop->{titles} }", qr{</script>#\{x\}.*to drop public\.items_id_again.*without advice}s,
	'so are those in a name, and each section is there');
like("@{ $desktop->{notes} }", qr/Not ready: .*random_page_cost.*$report->{unadvised}[0]{verdict}/s,
	'with the caveat and the verdict');
like("@{ $desktop->{notes} }", qr/Warning: .*slot "spare".*Note: .*in 7 days/s, 'and the remarks on drops');

done_testing();
