//! GraphQL: asking, paging, and what a reply's errors mean.

use std::sync::PoisonError;

use fleetlane_core::forge::Trouble;
use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::GitHub;
use crate::Answer;
use crate::http::{Client, MOST_PAGES, Reply};
use crate::wire::or_default;

/// Fields that some releases of Enterprise Server lack, along with the feature itself.
const OPTIONAL: [&str; 4] = ["stackEntry", "parent", "subIssues", "blockedBy"];
pub(super) const PAGE_INFO: &str = "pageInfo { hasNextPage endCursor }";

/// JSON's strings are GraphQL's too.
pub(super) fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "T: Deserialize<'de>")]
pub(super) struct Page<T> {
    #[serde(deserialize_with = "without_gaps")]
    pub nodes: Vec<T>,
    pub page_info: PageInfo,
}

fn without_gaps<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    let nodes: Option<_> = Vec::<Option<T>>::deserialize(from)?.into_iter().collect();
    nodes.ok_or_else(|| D::Error::custom("a list has an entry that the token may not see"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PageInfo {
    pub has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct Outcome {
    #[serde(default)]
    pub data: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub errors: Vec<Fault>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fault {
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub kind: String,
    pub message: String,
    #[serde(deserialize_with = "or_default")]
    path: Vec<Value>,
}

impl Fault {
    /// The field of the repository that it spoils, if it spoils only that.
    pub fn field(&self) -> Option<&str> {
        self.path.get(1).filter(|_| self.path[0] == "repository")?.as_str()
    }

    pub fn is_at(&self, field: &str) -> bool {
        self.path.last().is_some_and(|last| last == field)
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self.kind.as_str(), "RESOURCE_LIMITS_EXCEEDED" | "MAX_NODE_LIMIT_EXCEEDED" | "TIMEOUT")
            || ["timeout", "timedout", "timed out", "in time"].iter().any(|it| self.message.to_lowercase().contains(it))
    }

    fn is_limit(&self) -> bool {
        self.kind.starts_with("RATE_LIMIT") || ["rate limit", "too quickly"].iter().any(|it| self.message.contains(it))
    }

    fn rejects(&self, field: &str) -> bool {
        self.message.to_lowercase().replace('"', "'").contains(&format!("field '{}'", field.to_lowercase()))
    }

    pub fn trouble(&self, http: &Client) -> Trouble {
        let said = format!("{} says: {}", http.server.host, http.quote(&self.message).trim_end_matches('.'));
        let source = &http.token.source;
        Trouble::Denied(match self.kind.as_str() {
            "NOT_FOUND" => format!("{said}. Check that it exists, and that the token from {source} may see it"),
            "FORBIDDEN" | "INSUFFICIENT_SCOPES" => format!("{said}. Give the token from {source} the right to do that"),
            "UNPROCESSABLE" => format!("{said}. Put that right on the forge"),
            _ => return Trouble::Unknown(said),
        })
    }
}

impl Outcome {
    fn of(http: &Client, reply: &Reply) -> Answer<Self> {
        let outcome: Self = reply.json()?;
        let number = |name: &str| u32::try_from(outcome.data["rateLimit"][name].as_u64()?).ok();
        http.charge(number("cost").unwrap_or(1), number("limit"));
        if outcome.errors.iter().any(Fault::is_limit) {
            return Err(reply.limited());
        }
        reply.limit().filter(|_| outcome.data.is_null()).map_or(Ok(outcome), Err)
    }

    /// A part of the data, if there was no error anywhere.
    pub fn take<T: DeserializeOwned>(&self, http: &Client, pointer: &str) -> Answer<T> {
        self.errors.first().map_or_else(|| self.part(http, pointer), |fault| Err(fault.trouble(http)))
    }

    /// Whether a mutation took effect.
    pub fn done(&self, http: &Client) -> Answer<()> {
        self.take::<IgnoredAny>(http, "/done/clientMutationId").map(drop)
    }

    pub fn part<T: DeserializeOwned>(&self, http: &Client, pointer: &str) -> Answer<T> {
        let part =
            self.data.pointer(pointer).ok_or_else(|| http.unreadable("a query", &format!("{pointer} is missing")));
        T::deserialize(part?).map_err(|error| http.unreadable("a query", &error))
    }
}

impl GitHub {
    /// `selection`, unless it begins with a field that the server has turned out to lack.
    pub(super) fn optional<'a>(&self, selection: &'a str) -> &'a str {
        let lacks = self.lacks.lock().unwrap_or_else(PoisonError::into_inner);
        if lacks.iter().any(|field| selection.starts_with(field)) { "" } else { selection }
    }

    /// Asks for fields of the repository. A gateway's timeout comes back as GraphQL's own.
    pub(super) fn ask(&self, http: &Client, fields: &dyn Fn() -> String) -> Answer<Outcome> {
        let (owner, name) = self.address.repo.split_once('/').unwrap_or_default();
        let repository = format!("repository(owner: {}, name: {})", literal(owner), literal(name));
        loop {
            let asked = fields();
            let query = format!("query {{ rateLimit {{ cost limit }} {repository} {{ nameWithOwner {asked} }} }}");
            let reply = http.graphql(&json!({"query": query}))?;
            if matches!(reply.status, 502 | 504) {
                http.charge(1, None);
                let fault = Fault { kind: "TIMEOUT".into(), message: reply.reason(), path: Vec::new() };
                return Ok(Outcome { errors: vec![fault], ..Outcome::default() });
            }
            let outcome = Outcome::of(http, &reply)?;
            if outcome.data.is_null() {
                let lacking = OPTIONAL.into_iter().filter(|field| outcome.errors.iter().any(|it| it.rejects(field)));
                self.lacks.lock().unwrap_or_else(PoisonError::into_inner).extend(lacking);
                if fields() != asked {
                    continue;
                }
            }
            return Ok(outcome);
        }
    }

    /// What is at `pointer` below the repository.
    pub(super) fn read<T: DeserializeOwned>(&self, http: &Client, pointer: &str, fields: &str) -> Answer<T> {
        self.ask(http, &|| fields.to_owned())?.take(http, &format!("/repository{pointer}"))
    }

    /// A whole connection. `fields` gets the argument that says where to go on.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        http: &Client,
        mut page: Option<Page<T>>,
        pointer: &str,
        fields: &dyn Fn(&str) -> String,
    ) -> Answer<Vec<T>> {
        let (mut all, mut after) = (Vec::new(), String::new());
        for _ in 0..MOST_PAGES {
            let Page { nodes, page_info } = match page.take() {
                Some(first) => first,
                None => self.ask(http, &|| fields(&after))?.take(http, &format!("/repository{pointer}"))?,
            };
            all.extend(nodes);
            if !page_info.has_next_page {
                return Ok(all);
            }
            let next = page_info.end_cursor.map(|cursor| format!("after: {}", literal(&cursor)));
            after = next.filter(|next| *next != after).ok_or_else(|| http.endless("a query"))?;
        }
        Err(http.endless("a query"))
    }

    /// `input` is the inside of the mutation's one argument.
    pub(super) fn mutate(&self, name: &str, input: &str) -> Answer<Outcome> {
        self.http.await_turn();
        self.send(&format!("mutation {{ done: {name}(input: {{ {input} }}) {{ clientMutationId }} }}"))
    }

    pub(super) fn send(&self, query: &str) -> Answer<Outcome> {
        Outcome::of(&self.http, &self.http.graphql(&json!({"query": query}))?)
    }
}
