-- The shapes of statements, each with the indexes that a person might try for it.
-- Those need not help: the judge builds them, and counts them only if they do.
-- $a and $b are columns that are compared, $o one that is sorted by, and $n a
-- limit.  {name} is a value of that column.

CREATE PROCEDURE shape(query text, VARIADIC reference text[])
LANGUAGE sql AS 'INSERT INTO shapes (query, reference) VALUES (query, reference)';

-- Filters
CALL shape('SELECT * FROM events WHERE $a = {$a}', 'events ($a)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND $b = {$b}', 'events ($a, $b)');
CALL shape('SELECT * FROM events WHERE code = {code} AND zone = {zone} AND kind = {kind}', 'events (code, kind)');
CALL shape('SELECT * FROM events WHERE $a IN ({$a}, 2, 3) AND $b = {$b}', 'events ($b, $a)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND $o > {$o}', 'events ($a, $o)');
CALL shape('SELECT * FROM events WHERE score BETWEEN {score} AND {score} + 300', 'events (score)');
CALL shape('SELECT * FROM events WHERE created >= {created} AND created < {created}::timestamp + ''2 days''', 'events (created)');
CALL shape('SELECT * FROM events WHERE code = {code} OR email = {email}', 'events (code)', 'events (email)');
CALL shape('SELECT * FROM events WHERE state <> ''done'' AND $a = {$a}', 'events ($a) WHERE state <> ''done''');
CALL shape('SELECT * FROM events WHERE closed IS NULL AND urgent', 'events (id) WHERE closed IS NULL AND urgent');
CALL shape('SELECT * FROM events WHERE retries > kind', 'events (id) WHERE retries > kind');
CALL shape('SELECT * FROM events WHERE state = ''done'' AND $a <> {$a}', 'events ($a)');
CALL shape('SELECT id, score FROM events WHERE $a = {$a}', 'events ($a) INCLUDE (id, score)');
CALL shape('SELECT * FROM events WHERE id BETWEEN {id} AND {id} + 200 AND $a = {$a}', 'events ($a, id)');

-- Counts and groups
CALL shape('SELECT count(*) FROM events WHERE $a = {$a}', 'events ($a)');
CALL shape('SELECT count(*) FROM events WHERE $a = {$a} AND state = ''done''', 'events ($a, state)');
CALL shape('SELECT sum(amount) FROM events WHERE $a = {$a} AND created > {created}', 'events ($a, created) INCLUDE (amount)');
CALL shape('SELECT $b, count(*) FROM events WHERE $a = {$a} GROUP BY 1', 'events ($a, $b)');
CALL shape('SELECT $a, count(*) FROM events GROUP BY 1 ORDER BY 1 LIMIT 5', 'events ($a)');
CALL shape('SELECT DISTINCT $b FROM events WHERE $a = {$a} ORDER BY 1 LIMIT $n', 'events ($a, $b)');
CALL shape('SELECT max($o) FROM events', 'events ($o)');
CALL shape('SELECT min($o), max($o) FROM events WHERE $a = {$a}', 'events ($a, $o)');
CALL shape('SELECT min($o) FROM events WHERE state = ''new''', 'events ($o) WHERE state = ''new''');

-- The first rows in an order
CALL shape('SELECT * FROM events ORDER BY $o DESC LIMIT $n', 'events ($o)');
CALL shape('SELECT * FROM events WHERE $a = {$a} ORDER BY $o DESC LIMIT $n', 'events ($a, $o)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND $b = {$b} ORDER BY $o LIMIT $n', 'events ($a, $b, $o)');
CALL shape('SELECT * FROM events WHERE $a IN ({$a}, 1) ORDER BY $o LIMIT $n', 'events ($a, $o)');
CALL shape('SELECT * FROM events WHERE score > {score} ORDER BY created LIMIT $n', 'events (created)');
CALL shape('SELECT * FROM events WHERE created > {created} ORDER BY id LIMIT $n', 'events (id, created)');
CALL shape('SELECT * FROM events WHERE state = ''new'' ORDER BY $o LIMIT $n', 'events ($o) WHERE state = ''new''');
CALL shape('SELECT * FROM events WHERE closed IS NULL ORDER BY kind DESC, $o LIMIT $n', 'events (kind DESC, $o) WHERE closed IS NULL');
CALL shape('SELECT * FROM events WHERE $a = {$a} ORDER BY closed DESC NULLS LAST LIMIT $n', 'events ($a, closed DESC NULLS LAST)');
CALL shape('SELECT * FROM events WHERE $a = {$a} ORDER BY $o LIMIT 20 OFFSET 20 * $n', 'events ($a, $o)');
CALL shape('SELECT * FROM events WHERE (score, id) > ({score}, {id}) ORDER BY score, id LIMIT $n', 'events (score, id)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND $o < {$o} ORDER BY $o DESC LIMIT $n', 'events ($a, $o)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND urgent LIMIT 1', 'events ($a) WHERE urgent');
CALL shape('SELECT DISTINCT ON ($b) * FROM events WHERE $a = {$a} ORDER BY $b, $o DESC LIMIT 5', 'events ($a, $b, $o DESC)');
CALL shape('SELECT * FROM (SELECT *, row_number() OVER (ORDER BY $o) AS nth FROM events WHERE $a = {$a}) r WHERE nth <= $n', 'events ($a, $o)');
CALL shape('SELECT id, sum(amount) OVER (PARTITION BY $b ORDER BY $o) FROM events WHERE $a = {$a}', 'events ($a)');
CALL shape('WITH sorted AS MATERIALIZED (SELECT * FROM events ORDER BY $o) SELECT * FROM sorted LIMIT $n', 'events ($o)');
CALL shape('WITH mine AS (SELECT * FROM events WHERE $a = {$a}) SELECT * FROM mine WHERE amount > (SELECT avg(amount) FROM mine)', 'events ($a)');
CALL shape('(SELECT id FROM events WHERE $a = {$a} ORDER BY $o LIMIT $n) UNION ALL SELECT id FROM notes WHERE author = {author}', 'events ($a, $o)', 'notes (author)');

-- Joins and subplans
CALL shape('SELECT * FROM accounts a JOIN events e ON e.account_id = a.id WHERE a.login = {login}', 'events (account_id)', 'accounts (login)');
CALL shape('SELECT count(*) FROM accounts a JOIN events e ON e.account_id = a.id WHERE a.region = {region}', 'events (account_id)');
CALL shape('SELECT * FROM events e JOIN accounts a ON a.id = e.account_id WHERE a.tier = {tier} ORDER BY e.$o DESC LIMIT $n', 'events ($o)');
CALL shape('SELECT * FROM events e JOIN notes n ON n.event_id = e.id WHERE e.$a = {$a} AND e.$b = {$b}', 'events ($a, $b)', 'notes (event_id)');
CALL shape('SELECT * FROM notes n JOIN events e ON e.id = n.event_id JOIN accounts a ON a.id = e.account_id WHERE n.author = {author} ORDER BY n.votes DESC LIMIT $n', 'notes (author, votes)');
CALL shape('SELECT a.region, sum(e.amount) FROM events e JOIN accounts a ON a.id = e.account_id JOIN notes n ON n.event_id = e.id WHERE e.kind = {kind} GROUP BY 1', 'events (kind)');
CALL shape('SELECT * FROM accounts a LEFT JOIN events e ON e.account_id = a.id AND e.state = ''new'' WHERE a.region = {region}', 'events (account_id) WHERE state = ''new''');
CALL shape('SELECT * FROM accounts a JOIN events e ON lower(e.email) = a.login WHERE a.id = {account_id}', 'events (lower(email))');
CALL shape('SELECT * FROM accounts a, LATERAL (SELECT * FROM events WHERE account_id = a.id ORDER BY $o DESC LIMIT 3) e WHERE a.id <= 5', 'events (account_id, $o)');
CALL shape('SELECT * FROM accounts a WHERE region = {region} AND EXISTS (SELECT FROM events WHERE account_id = a.id AND urgent)', 'events (account_id) WHERE urgent');
CALL shape('SELECT * FROM events e WHERE code = {code} AND NOT EXISTS (SELECT FROM notes WHERE event_id = e.id)', 'events (code)', 'notes (event_id)');
CALL shape('SELECT id, (SELECT count(*) FROM notes WHERE event_id = e.id) FROM events e WHERE id BETWEEN {id} AND {id} + 5', 'notes (event_id)');
CALL shape('SELECT * FROM accounts WHERE id <= 20 AND (tier = 1 OR id IN (SELECT account_id FROM events WHERE $a = {$a}))', 'events ($a, account_id)');
CALL shape('SELECT * FROM events WHERE $o = (SELECT max($o) FROM events WHERE $a = {$a})', 'events ($o)', 'events ($a, $o)');

-- Expressions, and operators that a B-tree lacks
CALL shape('SELECT * FROM events WHERE lower(email) = lower({email})', 'events (lower(email))');
CALL shape('SELECT * FROM events WHERE created::date = {created}::date AND $a = {$a}', 'events ((created::date), $a)');
CALL shape('SELECT * FROM events WHERE upper(state) = ''DONE'' ORDER BY $o LIMIT $n', 'events ($o)');
CALL shape('SELECT * FROM events WHERE coalesce(retries, 0) = 0 AND during @> {id}::int * 10', 'events USING gist (during)');
CALL shape('SELECT * FROM events WHERE details ->> ''source'' = ''s'' || {batch} ORDER BY $o DESC LIMIT $n', 'events ((details ->> ''source''), $o)');
CALL shape('SELECT * FROM events WHERE details @> {details}', 'events USING gin (details jsonb_path_ops)');
CALL shape('SELECT * FROM events WHERE labels && ARRAY[{code}::int]', 'events USING gin (labels)');
CALL shape('SELECT * FROM events WHERE token LIKE left({token}, 3) || ''%''', 'events (token)');
CALL shape('SELECT * FROM events WHERE token LIKE ''%'' || substr({token}, 4, 5) || ''%''', 'events USING gin (token gin_trgm_ops)');
CALL shape('SELECT * FROM events WHERE $a = {$a} AND during && int4range({id}::int * 10, {id}::int * 10 + 9000)', 'events USING gist ($a, during)');
CALL shape('SELECT * FROM events ORDER BY place <-> {place} LIMIT $n', 'events USING gist (place)');
