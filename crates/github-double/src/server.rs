//! A request's way: validation, the log, faults, the token, the allowance, and then one of the two APIs.

use std::net::{TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use jiff::Timestamp;
use serde_json::json;

use crate::graphql::Query;
use crate::http::{Reply, Request};
use crate::rest::Routed;
use crate::{Fault, Logged, State};

pub struct Server {
    state: Mutex<State>,
    healed: Condvar,
    /// Apart, so that a test can count requests while it holds the state.
    log: Mutex<Vec<Logged>>,
}

enum Asked {
    Rest(Routed),
    GraphQl(Box<Query>),
}

/// Nothing, to close the connection without a reply.
type Handler = fn(&Server, &Request) -> Option<Reply>;

impl Server {
    pub fn new(state: State) -> Self {
        Self { state: Mutex::new(state), healed: Condvar::new(), log: Mutex::default() }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn log(&self) -> MutexGuard<'_, Vec<Logged>> {
        self.log.lock().unwrap()
    }

    pub fn heal(&self) {
        let mut state = self.lock();
        state.faults = Default::default();
        state.healings += 1;
        self.healed.notify_all();
    }

    pub fn listen(self: &Arc<Self>, listener: TcpListener, handler: Handler) {
        let server = Arc::clone(self);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !server.lock().is_stopped) {
                let server = Arc::clone(&server);
                thread::spawn(move || server.exchange(&stream, handler));
            }
        });
    }

    fn exchange(&self, stream: &TcpStream, handler: Handler) {
        let Ok(request) = Request::read(stream) else { return };
        match catch_unwind(AssertUnwindSafe(|| handler(self, &request))) {
            // The client may have given up.
            Ok(Some(reply)) => drop(reply.write(stream)),
            Ok(None) => {}
            Err(_) => self.lock().violations.push(format!("{} {} caused a panic", request.method, request.path)),
        }
    }

    pub fn storage(&self, request: &Request) -> Option<Reply> {
        let mut state = self.lock();
        if request.headers.contains_key("authorization") {
            state.violations.push("a token followed a redirect to another origin".into());
        }
        let id = request.path.strip_prefix("/logs/").and_then(|id| id.parse().ok());
        let log = state.checks.iter().find(|check| Some(check.id) == id).and_then(|check| check.log.clone());
        Some(log.map_or_else(Reply::not_found, |log| Reply::new(200, log.into())))
    }

    pub fn api(&self, request: &Request) -> Option<Reply> {
        let asked = match request.path.as_str() {
            _ if !request.headers.contains_key("user-agent") => Err("GitHub demands a User-Agent".into()),
            "/api/graphql" => Query::parse(request).map(Box::new).map(Asked::GraphQl),
            _ => Routed::parse(request).map(Asked::Rest),
        };
        let logged = entry(request, asked.as_ref().ok());
        let mut state = self.lock();
        let (index, fault) = (self.log().len(), state.faults.take(&logged));
        self.log().push(Logged { had_fault: fault.is_some(), ..logged });
        if let Some(Fault::Hold) = fault {
            let before = state.healings;
            state = self.healed.wait_while(state, |it| it.healings == before).unwrap_or_else(PoisonError::into_inner);
        }
        if state.is_stopped {
            return None;
        }
        let reply = match asked {
            Ok(asked) => with_fault(&mut state, request, &asked, fault.as_ref())?,
            Err(why) => {
                state.violations.push(format!("{} {}: {why}", request.method, request.path));
                match request.path.as_str() {
                    "/api/graphql" => Reply::new(200, json!({ "errors": [{ "message": why }] })),
                    _ => Reply::error(422, &why),
                }
            }
        };
        self.log()[index].status = Some(reply.status);
        Some(reply)
    }
}

fn entry(request: &Request, asked: Option<&Asked>) -> Logged {
    let (names, points) = match asked {
        Some(Asked::Rest(routed)) => (vec![routed.id().to_owned()], None),
        Some(Asked::GraphQl(query)) => (query.survey.names.iter().cloned().collect(), Some(query.survey.points())),
        None => (Vec::new(), None),
    };
    Logged {
        method: request.method.clone(),
        path: format!("{}?{}", request.path, request.raw_query).trim_end_matches('?').to_owned(),
        body: serde_json::from_slice(&request.body).unwrap_or_default(),
        token: request.token().map(str::to_owned),
        names,
        points,
        at: Timestamp::now(),
        had_fault: false,
        status: None,
    }
}

fn with_fault(state: &mut State, request: &Request, asked: &Asked, fault: Option<&Fault>) -> Option<Reply> {
    state.catch_up();
    match fault {
        Some(Fault::Disconnect) => return None,
        Some(Fault::Refuse(status, message)) => return Some(Reply::error(*status, message)),
        Some(Fault::Page(status)) => return Some(Reply::new(*status, "<html><h1>Unavailable</h1></html>".into())),
        Some(Fault::SecondaryLimit(seconds)) => {
            let reply = Reply::error(403, "You have exceeded a secondary rate limit.");
            return Some(seconds.iter().fold(reply, |reply, seconds| reply.with("retry-after", seconds)));
        }
        Some(Fault::PrimaryLimit(seconds)) => state.usage.exhaust(*seconds),
        Some(Fault::Before(action)) => {
            action(state);
            state.catch_up();
        }
        _ => {}
    }
    let mut reply = serve(state, request, asked, fault);
    match fault {
        Some(Fault::LoseReply) => return None,
        Some(Fault::FailAfter(status)) => return Some(Reply::error(*status, "Server Error")),
        Some(Fault::Tamper(change)) => change(&mut reply.body),
        _ => {}
    }
    Some(reply)
}

fn serve(state: &mut State, request: &Request, asked: &Asked, fault: Option<&Fault>) -> Reply {
    match request.token() {
        None => return Reply::error(401, "Requires authentication"),
        Some(token) if token != state.token => return Reply::error(401, "Bad credentials"),
        Some(_) => {}
    }
    let spent = "API rate limit exceeded for user ID 1.";
    let reply = match asked {
        Asked::Rest(_) if !state.usage.charge(None) => Reply::error(403, spent),
        Asked::GraphQl(query) if !state.usage.charge(Some(query.survey.points())) => {
            Reply::new(200, json!({ "errors": [{ "type": "RATE_LIMITED", "message": spent }] }))
        }
        Asked::Rest(routed) => routed.serve(state, fault),
        Asked::GraphQl(query) => Reply::new(200, query.execute(state, fault)),
    };
    let is_graphql = matches!(asked, Asked::GraphQl(_));
    let (usage, left) = (&state.usage, state.usage.remaining(is_graphql));
    reply
        .with("x-ratelimit-resource", if is_graphql { "graphql" } else { "core" })
        .with("x-ratelimit-limit", usage.hourly)
        .with("x-ratelimit-remaining", left)
        .with("x-ratelimit-used", usage.hourly - left)
        .with("x-ratelimit-reset", usage.reset.as_second())
}
