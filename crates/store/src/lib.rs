//! The SQLite store: records, the append-only log, and migrations. Any number of processes may have it open.

mod edit;
mod fleet;
mod graph;
mod log;
mod schema;
mod scope;

use std::path::Path;
use std::time::Duration;

use fleetlane_core::fleet::Fleet;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction, TransactionBehavior};
pub use schema::VERSION;
use serde::de::DeserializeOwned;

/// Far longer than any transaction, so that a command waits its turn and does not fail.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

const LONG_LOG_BYTES: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the store has format {0}, and this Fleetlane reads formats up to {VERSION}")]
    Newer(u32),
    #[error("the store: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store has a record that cannot be read: {0}")]
    Record(#[from] serde_json::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Store {
    connection: Connection,
    cache: Cache,
}

/// The fleet as it was last read or written.
#[derive(Default)]
struct Cache {
    fleet: Fleet,
    /// Unset while `fleet` has changes that are not committed, so that a rollback leads to a fresh read.
    revision: Option<u64>,
}

impl Store {
    /// Opens the file, creating or migrating it as needed.
    pub fn open(path: &Path) -> Result<Self> {
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(64);
        // A checkpoint at every exit would cost each command two more syncs. See `drop`.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 128")?;
        schema::migrate(&mut connection)?;
        Ok(Self { connection, cache: Cache::default() })
    }

    /// A snapshot.
    pub fn read(&mut self) -> Result<Txn<'_>> {
        self.begin(TransactionBehavior::Deferred)
    }

    /// A transaction that no other writer can overlap. Dropping it changes nothing.
    pub fn write(&mut self) -> Result<Txn<'_>> {
        self.begin(TransactionBehavior::Immediate)
    }

    fn begin(&mut self, behavior: TransactionBehavior) -> Result<Txn<'_>> {
        let sql = self.connection.transaction_with_behavior(behavior)?;
        Ok(Txn { sql, cache: &mut self.cache, revision: None, has_stepped: false })
    }
}

impl Drop for Store {
    /// A process that finds the store closed must read its whole write-ahead log, so a long one is folded in now.
    fn drop(&mut self) {
        let log = self.connection.path().and_then(|path| std::fs::metadata(format!("{path}-wal")).ok());
        if log.is_some_and(|log| log.len() > LONG_LOG_BYTES) {
            drop(self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false));
        }
    }
}

pub struct Txn<'a> {
    sql: Transaction<'a>,
    cache: &'a mut Cache,
    /// The revision of the cached fleet, while only this transaction can see it.
    revision: Option<u64>,
    has_stepped: bool,
}

impl Txn<'_> {
    pub fn commit(self) -> Result<()> {
        self.sql.commit()?;
        self.cache.revision = self.revision.or(self.cache.revision);
        Ok(())
    }

    /// Drops every table, before the file is deleted. A process that still has it open then fails, where it would
    /// otherwise write to a file that is gone.
    pub fn empty(self) -> Result<()> {
        for table in
            self.rows("SELECT name FROM sqlite_schema WHERE type = 'table'", [], |row| Ok(row.get::<_, String>(0)?))?
        {
            self.sql.execute_batch(&format!("DROP TABLE {table}"))?;
        }
        self.sql.pragma_update(None, "user_version", 0)?;
        Ok(self.sql.commit()?)
    }

    pub fn meta<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.record("SELECT value FROM meta WHERE key = ?", [key])
    }

    pub fn set_meta(&self, key: &str, value: &impl serde::Serialize) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, serde_json::to_string(value)?))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.sql.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.sql.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    fn number(&self, sql: &str) -> Result<i64> {
        Ok(self.sql.prepare_cached(sql)?.query_row([], |row| row.get(0))?)
    }

    fn record<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let text: Option<String> = self.sql.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?;
        Ok(text.map(|text| serde_json::from_str(&text)).transpose()?)
    }
}

fn text<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str().map_err(rusqlite::Error::from)?)
}

fn maybe<'a>(row: &'a Row, column: usize) -> Result<Option<&'a str>> {
    Ok(row.get_ref(column)?.as_str_or_null().map_err(rusqlite::Error::from)?)
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

/// Reads an id or a status from its bare text.
fn word<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(T::deserialize(serde::de::value::StrDeserializer::<serde_json::Error>::new(text))?)
}
