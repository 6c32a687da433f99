ALTER TABLE tasks ADD COLUMN parent TEXT;
ALTER TABLE tasks ADD COLUMN ticket TEXT;
ALTER TABLE tasks ADD COLUMN has_criteria INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN claimed INTEGER NOT NULL DEFAULT 0;
-- JSON, or nothing if it has none.
ALTER TABLE tasks ADD COLUMN marks TEXT;
ALTER TABLE tasks ADD COLUMN children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN open_children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN reach INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_children ON tasks (parent) WHERE parent IS NOT NULL;

-- What unfinished tasks would share with a twin.
CREATE TABLE likenesses (likeness TEXT NOT NULL, task TEXT NOT NULL, PRIMARY KEY (likeness, task)) WITHOUT ROWID;

CREATE TABLE inquiries (id INTEGER PRIMARY KEY, json TEXT NOT NULL);

UPDATE tasks SET
    has_criteria = (SELECT json_array_length(json, '$.criteria') > 0 FROM texts WHERE texts.number = tasks.number),
    claimed = id IN (SELECT task FROM lanes),
    chain = iif(status IN ('done', 'cancelled'), 0, chain),
    reach = iif(status IN ('done', 'cancelled'), 0, chain + 1);
INSERT INTO likenesses SELECT '/' || lower(title), id FROM tasks WHERE status NOT IN ('done', 'cancelled');
