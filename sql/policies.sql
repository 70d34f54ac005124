-- Under row security, an index can search what is leakproof, and the first policy itself.
\i sql/include/setup.sql

CREATE ROLE regress_reader;
GRANT USAGE ON SCHEMA app TO regress_reader;
CREATE TABLE documents (id int, author text, title text, readers int[], folder int, body text)
    PARTITION BY RANGE (id);
CREATE TABLE documents_all (body text, folder int, readers int[], title text, author text, id int);
ALTER TABLE documents ATTACH PARTITION documents_all DEFAULT;
INSERT INTO documents
SELECT n, 'User' || n % 1000, 'Title' || n, ARRAY[n % 997], n % 991, repeat('.', 100)
FROM generate_series(1, 10000) n;
VACUUM ANALYZE documents;
GRANT SELECT ON documents TO regress_reader;
ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
SET app.who = 'user7';

CREATE FUNCTION as_reader(statement text) RETURNS void LANGUAGE plpgsql SET role = regress_reader
    AS 'BEGIN EXECUTE statement; END';
CREATE FUNCTION advise_reader(condition text) RETURNS SETOF text LANGUAGE sql
    AS $$ SELECT advise(format('SELECT as_reader(%L)', 'SELECT * FROM documents WHERE ' || condition)) $$;

-- A policy that lets all rows through hides nothing.
CREATE POLICY main ON documents USING (true);
SELECT advise_reader($$lower(title) = 'title7'$$);
CREATE POLICY other ON documents USING (folder = 7);
SELECT advise_reader($$lower(title) = 'title7'$$);
DROP POLICY other ON documents;

-- Any other policy goes first.
ALTER POLICY main ON documents USING (folder > 0);
SELECT advise_reader($$lower(title) = 'title7'$$);
SELECT advise_reader($$title = 'Title7'$$);

-- Its own conditions need not be leakproof.
ALTER POLICY main ON documents USING (current_setting('app.who') = lower(author));
SELECT advise_reader('true');
ALTER POLICY main ON documents USING (readers @> ARRAY[(SELECT 7)]);
SELECT advise_reader('true');
CREATE POLICY other ON documents USING (lower(author) = current_setting('app.who'));
SELECT advise_reader('true');
DROP POLICY other ON documents;

-- But a restrictive policy goes ahead of the others.
CREATE POLICY other ON documents AS RESTRICTIVE USING (folder > 0);
SELECT advise_reader('true');

-- An update or a delete meets its own policy first.
DROP POLICY other ON documents;
DROP POLICY main ON documents;
GRANT UPDATE, DELETE ON documents TO regress_reader;
CREATE POLICY reads ON documents FOR SELECT USING (1 = 1);
CREATE POLICY updates ON documents FOR UPDATE USING (folder > 0);
CREATE POLICY deletes ON documents FOR DELETE USING (lower(author) = current_setting('app.who'));
SELECT advise_reader($$lower(title) = 'title7'$$);
SELECT advise_reader($$lower(title) = 'title7' FOR UPDATE$$);
SELECT advise($$SELECT as_reader($q$UPDATE documents SET body = NULL WHERE lower(title) = 'title7'$q$)$$);
SELECT advise($$SELECT as_reader('DELETE FROM documents WHERE folder > 0')$$);

DROP OWNED BY regress_reader;
DROP ROLE regress_reader;
\i sql/include/teardown.sql
