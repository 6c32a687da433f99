CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The graph. A task's text is apart from its node, so that listing reads few pages.
CREATE TABLE tasks (
    number   INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE COLLATE NOCASE,
    title    TEXT NOT NULL,
    status   TEXT NOT NULL,
    priority INTEGER NOT NULL,
    needs    TEXT NOT NULL,
    unmet    INTEGER NOT NULL,
    chain    INTEGER NOT NULL,
    ready    INTEGER NOT NULL,
    -- In the scope of a `run`.
    wanted   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX tasks_ready ON tasks (priority, chain DESC, number) WHERE ready;
CREATE INDEX tasks_due ON tasks (priority, chain DESC, number) WHERE ready AND wanted;
CREATE INDEX tasks_unwanted ON tasks (number) WHERE status = 'queued' AND NOT wanted;
CREATE TABLE texts (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE needs (need TEXT NOT NULL, task TEXT NOT NULL, PRIMARY KEY (need, task)) WITHOUT ROWID;

-- The fleet. A lane is closed once it is finished and nothing is left to do for it.
CREATE TABLE lanes (task TEXT PRIMARY KEY, open INTEGER NOT NULL, json TEXT NOT NULL);
CREATE INDEX lanes_open ON lanes (task) WHERE open;
CREATE TABLE trials (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE worktrees (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE intents (id INTEGER PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE events (cursor INTEGER PRIMARY KEY, task TEXT, json TEXT NOT NULL);
CREATE INDEX events_of_task ON events (task);
