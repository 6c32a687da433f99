//! A model server on loopback that plays a script for each model name, and records what it was sent.

mod anthropic;
mod chat;
mod http;
mod openai;
mod request;
mod script;

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use self::http::Response;
pub use self::request::Request;
use self::script::Script;
pub use self::script::Step;

/// Speaks Anthropic's Messages and OpenAI's Responses and Chat Completions until it is dropped.
/// Every reply counts 100 tokens of fresh input, 20 of cached input and 10 of output.
pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    scripts: HashMap<String, Script>,
    requests: Vec<Request>,
    stopped: bool,
}

impl Model {
    pub fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let model = Self { address: listener.local_addr()?, state: Arc::default() };
        let state = Arc::clone(&model.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !lock(&state).stopped) {
                let state = Arc::clone(&state);
                // A client that hangs up is no error here: tests kill agents.
                thread::spawn(move || http::serve(stream, |path, body| lock(&state).answer(path, body)));
            }
        });
        Ok(model)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Plays these steps for every prompt that the model `name` gets. When they run out, it says "Done.".
    pub fn script(&self, name: &str, steps: impl IntoIterator<Item = Step>) {
        self.turns(name, [steps.into_iter().collect()]);
    }

    /// Plays the first list for a conversation's first prompt, the second for the next, and the last from then on.
    pub fn turns(&self, name: &str, turns: impl IntoIterator<Item = Vec<Step>>) {
        lock(&self.state).scripts.insert(name.to_owned(), Script(turns.into_iter().collect()));
    }

    /// What the model `name` was sent, oldest first.
    pub fn requests(&self, name: &str) -> Vec<Request> {
        lock(&self.state).requests.iter().filter(|request| request.model() == name).cloned().collect()
    }

    /// Every string that the model `name` was sent, as one text.
    pub fn saw(&self, name: &str) -> String {
        self.requests(name).iter().map(Request::text).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        lock(&self.state).stopped = true;
        // Wakes the listener, so that it sees the flag.
        drop(TcpStream::connect(self.address));
    }
}

impl State {
    fn answer(&mut self, path: &str, body: &[u8]) -> Response {
        let reply = match path.split('?').next() {
            Some("/v1/messages") => anthropic::reply,
            Some("/v1/chat/completions") => chat::reply,
            Some("/v1/responses") => openai::reply,
            _ => return Response::error(404, "no such endpoint"),
        };
        let Ok(body) = serde_json::from_slice(body) else { return Response::error(400, "the body is not JSON") };
        let request = Request { body };
        let serial = self.requests.len();
        let response = match self.scripts.get(request.model()) {
            // The CLIs ask for titles and summaries on the side, with no tools.
            _ if request.tools().is_empty() => reply(&request, &Step::say("Noted."), serial),
            Some(script) => reply(&request, &script.next(&request), serial),
            None => Response::error(400, &format!("the model {} has no script", request.model())),
        };
        self.requests.push(request);
        response
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
