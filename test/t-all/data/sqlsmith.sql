-- Small tables of many kinds, for sqlsmith to write statements about.
CREATE TYPE mood AS ENUM ('calm', 'busy', 'lost');
CREATE DOMAIN amount AS numeric CHECK (VALUE IS DISTINCT FROM -1);

CREATE TABLE people (id int PRIMARY KEY, name text, city varchar(20), born date, active bool,
                     mood mood, tags text[], profile jsonb, gone int);
INSERT INTO people
SELECT g, md5(g::text), 'city ' || g % 7, date '1980-01-01' + g * 50, g % 9 = 0,
       (enum_range(NULL::mood))[1 + g % 3], ARRAY['t' || g % 5], jsonb_build_object('n', g)
FROM generate_series(1, 60) g;
ALTER TABLE people DROP COLUMN gone;
CREATE INDEX ON people (city, born DESC);
CREATE INDEX ON people (lower(name)) WHERE active;
CREATE INDEX ON people USING gin (tags);

CREATE TABLE sales (id bigint, person int, total amount, at timestamptz, span int4range)
PARTITION BY HASH (id);
CREATE TABLE sales_0 PARTITION OF sales FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sales_1 (span int4range, at timestamptz, total amount, person int, id bigint);
ALTER TABLE sales ATTACH PARTITION sales_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO sales
SELECT g, 1 + g % 60, g * 1.5, timestamptz '2020-01-01' + g * interval '1 hour', int4range(g, g + 3)
FROM generate_series(1, 80) g;
CREATE INDEX ON sales (person) INCLUDE (total);

CREATE TABLE places (id smallint, owner int REFERENCES people, spot point, address inet, code char(4));
CREATE TABLE odd_places (ratio float8) INHERITS (places);
INSERT INTO places SELECT g, g, point(g, g), '10.0.0.0'::inet + g, g FROM generate_series(1, 30) g;
INSERT INTO odd_places SELECT *, id / 7.0 FROM places;
CREATE INDEX ON places USING gist (spot);
CREATE INDEX ON places USING hash (code);
CREATE INDEX ON places USING brin (id);

CREATE TABLE notes AS SELECT id, name AS body, id % 4 AS level FROM people;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY low ON notes USING (level < 3);

CREATE VIEW buyers AS SELECT p.id, name, total FROM people p JOIN sales ON person = p.id;
CREATE VIEW latest WITH (security_barrier) AS SELECT * FROM sales ORDER BY at DESC LIMIT 5;
CREATE VIEW everyone AS SELECT id, name FROM people UNION ALL SELECT id, body FROM notes;
CREATE VIEW cities AS SELECT city, min(born), count(*) FROM people GROUP BY ROLLUP (city);

CREATE ROLE smith LOGIN;
GRANT ALL ON ALL TABLES IN SCHEMA public TO smith;
-- Now and then sqlsmith calls this on its own connection.
REVOKE EXECUTE ON FUNCTION pg_terminate_backend FROM PUBLIC;
ANALYZE;
