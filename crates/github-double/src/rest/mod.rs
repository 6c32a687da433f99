//! The REST API: each request and each reply is checked against the OpenAPI description.

mod checks;
mod issues;
mod merges;
mod pulls;
mod repository;
mod shapes;
mod spec;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use self::spec::Operation;
use crate::http::{Reply, Request};
use crate::{Fault, REPO, Role, State};

/// A refusal is the error, so that `?` can give it.
type Served = Result<Reply, Reply>;

pub struct Routed {
    operation: Arc<Operation>,
    /// From the path and the query string.
    values: BTreeMap<String, String>,
    body: Value,
    path: String,
    raw_query: String,
}

pub fn load() {
    LazyLock::force(&spec::DESCRIPTION);
}

impl Routed {
    pub fn parse(request: &Request) -> Result<Self, String> {
        let found = request.path.strip_prefix("/api/v3").and_then(|path| spec::find(&request.method, path));
        let (operation, mut values) = found.ok_or("GitHub has no such route")?;
        if let Some(version) = request.headers.get("x-github-api-version").filter(|it| *it != "2022-11-28") {
            return Err(format!("the double lacks API version {version}"));
        }
        for (name, value) in request.query() {
            operation.parameters.get(&name).filter(|it| it.0 == "query").ok_or(format!("no parameter `{name}`"))?;
            values.insert(name, value);
        }
        for (name, text) in &values {
            let (shape, typed) = (&operation.parameters[name].1, serde_json::from_str(text).unwrap_or_default());
            shape.check(&json!(text)).or_else(|why| shape.check(&typed).or(Err(format!("`{name}` {why}"))))?;
        }
        let body = match &operation.body {
            _ if request.body.is_empty() && !operation.needs_body => Value::Null,
            None => return Err("it takes no body".into()),
            Some(shape) => {
                let body = serde_json::from_slice(&request.body).map_err(|error| format!("the body: {error}"))?;
                shape.check(&body).map_err(|why| format!("the body, {why}"))?;
                body
            }
        };
        Ok(Self { operation, values, body, path: request.path.clone(), raw_query: request.raw_query.clone() })
    }

    pub fn id(&self) -> &str {
        &self.operation.id
    }

    pub fn serve(&self, state: &mut State, fault: Option<&Fault>) -> Reply {
        let (Ok(mut reply) | Err(mut reply)) = self.admit(state).and_then(|()| self.dispatch(state));
        if let Some(Fault::Miswrite(change)) = fault {
            change(&mut reply.body);
        }
        let checked = match self.operation.replies.get(&reply.status) {
            Some(Some(shape)) => {
                spec::add_links(&shape.schema, &mut reply.body);
                shape.check(&reply.body)
            }
            Some(None) => Ok(()),
            // The description leaves out the refusals that every route can give.
            None if matches!(reply.status, 403 | 404 | 501) => spec::BASIC_ERROR.check(&reply.body),
            None => Err("has a status that is not described".into()),
        };
        if let Err(why) = checked {
            state.violations.push(format!("the reply {} to {} {why}", reply.status, self.id()));
        }
        reply
    }

    fn admit(&self, state: &State) -> Result<(), Reply> {
        let repo = self.get("owner").zip(self.get("repo")).map(|(owner, name)| format!("{owner}/{name}"));
        let is_hidden = repo.is_some_and(|repo| !repo.eq_ignore_ascii_case(REPO) || state.role == Role::Stranger);
        if is_hidden || state.lacks.contains(self.id()) {
            return Err(Reply::not_found());
        }
        if state.is_archived && self.operation.body.is_some() {
            return Err(Reply::error(403, "Repository was archived so is read-only."));
        }
        Ok(())
    }

    fn dispatch(&self, state: &mut State) -> Served {
        let handlers = [repository::serve, pulls::serve, merges::serve, checks::serve, issues::serve];
        for handler in handlers {
            if let Some(reply) = handler(state, self)? {
                return Ok(reply);
            }
        }
        state.violations.push(format!("the double lacks the route {}", self.id()));
        Err(Reply::error(501, "Not modelled"))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.parse().ok()
    }

    fn text(&self, key: &str) -> Option<String> {
        self.body[key].as_str().map(str::to_owned)
    }

    fn pull(&self, state: &State) -> Result<u64, Reply> {
        self.number("pull_number").filter(|number| state.pulls.contains_key(number)).ok_or_else(Reply::not_found)
    }

    /// A filter or a key that is ignored here would make a test prove too much.
    fn refuse_unmodelled(&self, state: &mut State, names: &[&str]) {
        let given = names.iter().filter(|name| self.get(name).is_some() || self.body.get(name).is_some());
        state.violations.extend(given.map(|name| format!("the double lacks `{name}` in {}", self.id())));
    }

    /// The numbers that the `state` parameter selects, in the order that was asked for.
    fn select(&self, state: &State, keep: impl Fn(u64) -> bool) -> Vec<u64> {
        let wanted = self.get("state").unwrap_or("open");
        let fitting = state.issues.iter().filter(|(_, issue)| wanted == "all" || issue.is_open() == (wanted == "open"));
        let mut numbers: Vec<_> = fitting.map(|(number, _)| *number).filter(|number| keep(*number)).collect();
        if self.get("direction") != Some("asc") {
            numbers.reverse();
        }
        numbers
    }

    fn page<T>(&self, state: &State, items: impl IntoIterator<Item = T>, shape: impl Fn(T) -> Value) -> Reply {
        let items: Vec<_> = items.into_iter().collect();
        let size = self.number("per_page").unwrap_or(30).clamp(1, 100) as usize;
        let (page, last) = (self.number("page").unwrap_or(1).max(1) as usize, items.len().div_ceil(size));
        let others = self.raw_query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("page="));
        let others: String = others.map(|pair| format!("{pair}&")).collect();
        let link = |page, name| format!("<{}{}?{others}page={page}>; rel=\"{name}\"", state.url, self.path);
        let before = (page > 1).then(|| [link(page - 1, "prev"), link(1, "first")]);
        let after = (page < last).then(|| [link(page + 1, "next"), link(last, "last")]);
        let links = before.into_iter().chain(after).flatten().collect::<Vec<_>>().join(", ");
        let reply = ok(items.into_iter().skip((page - 1) * size).take(size).map(shape).collect());
        if links.is_empty() { reply } else { reply.with("link", links) }
    }
}

fn ok(body: Value) -> Reply {
    Reply::new(200, body)
}

fn invalid(resource: &str, mut error: Value) -> Reply {
    let mut reply = Reply::error(422, "Validation Failed");
    error["resource"] = resource.into();
    reply.body["errors"] = json!([error]);
    reply
}

fn require_push(state: &State) -> Result<(), Reply> {
    let refusal = || Reply::error(403, "Resource not accessible by personal access token");
    (state.role >= Role::Write).then_some(()).ok_or_else(refusal)
}
