ALTER TABLE tasks ADD COLUMN parent TEXT;
ALTER TABLE tasks ADD COLUMN ticket TEXT;
ALTER TABLE tasks ADD COLUMN has_criteria INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN claimed INTEGER NOT NULL DEFAULT 0;
-- JSON, or nothing if it has none.
ALTER TABLE tasks ADD COLUMN marks TEXT;
ALTER TABLE tasks ADD COLUMN children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN open_children INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN reach INTEGER NOT NULL DEFAULT 0;
-- Why the run that wants it lets its brief go despite uncommitted instructions.
ALTER TABLE tasks ADD COLUMN excuse TEXT;
CREATE INDEX tasks_ticket ON tasks (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX tasks_children ON tasks (parent) WHERE parent IS NOT NULL;

-- What unfinished tasks would share with a twin.
CREATE TABLE likenesses (likeness TEXT NOT NULL, task TEXT NOT NULL, PRIMARY KEY (likeness, task)) WITHOUT ROWID;

CREATE TABLE inquiries (id INTEGER PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE campaigns (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
-- Of the newest campaign and the earlier ones.
CREATE TABLE members (campaign INTEGER NOT NULL, task TEXT NOT NULL, PRIMARY KEY (campaign, task)) WITHOUT ROWID;

UPDATE meta SET value = json_remove(json_set(value, '$.trains', json_array(value -> '$.train')), '$.train')
WHERE key = 'common';
UPDATE tasks SET
    has_criteria = (SELECT json_array_length(json, '$.criteria') > 0 FROM texts WHERE texts.number = tasks.number),
    claimed = id IN (SELECT task FROM lanes),
    chain = iif(status IN ('done', 'cancelled'), 0, chain),
    reach = iif(status IN ('done', 'cancelled'), 0, chain + 1);
INSERT INTO likenesses SELECT '/' || lower(title), id FROM tasks WHERE status NOT IN ('done', 'cancelled');
