//! A repository of its own for each test, on a real Gitea server. Whatever goes wrong here panics.
#![allow(clippy::unwrap_used)]

mod server;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use self::server::Server;
use crate::{World, until};

static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

#[derive(Clone, Debug)]
pub struct Gitea {
    /// The server's root.
    pub url: String,
    /// `admin/NAME`.
    pub repo: String,
    /// Whose requests these are: `admin`, who owns the repository and the site, or `bot`, who may write to it.
    pub user: &'static str,
    pub token: String,
}

impl Gitea {
    /// A new private repository with no commits, as `admin` sees it.
    pub fn create() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let name = format!("app{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let (url, token) = (SERVER.url.clone(), SERVER.admin_token.clone());
        let gitea = Self { url, repo: format!("admin/{name}"), user: "admin", token };
        gitea.api("POST", "/user/repos", json!({ "name": name, "default_branch": "main", "private": true }));
        gitea.api("PUT", "collaborators/bot", json!({ "permission": "write" }));
        gitea
    }

    /// A new repository that is the world's `origin` and its forge. `changes` are as for `World::configure`.
    pub fn wire(world: &mut World, changes: &str) -> Self {
        let gitea = Self::create();
        gitea.log_in(world);
        world.git(&format!("remote add origin {}", gitea.remote()));
        world.configure(&format!("forge = \"gitea\"\n{changes}"));
        world.git("push -q -u origin main");
        until("the server to take in the push", || gitea.get("")["empty"] == false);
        gitea
    }

    /// The same repository, as `bot` sees it.
    pub fn bot(&self) -> Self {
        Self { user: "bot", token: SERVER.bot_token.clone(), ..self.clone() }
    }

    /// Makes Fleetlane and git in this world act as this user.
    pub fn log_in(&self, world: &mut World) {
        world.env.insert("GITEA_TOKEN".to_owned(), self.token.clone());
        let helper = format!("!f() {{ echo username={}; echo password={}; }}; f", self.user, self.token);
        world.git(&format!("config --global credential.helper '{helper}'"));
    }

    pub fn remote(&self) -> String {
        format!("{}/{}.git", self.url, self.repo)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, Value::Null)
    }

    /// A request that must succeed. `issues/1` is below the repository, and `/user` below the API's root.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) = self.try_api(method, path, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {reply}");
        reply
    }

    /// The status, and the reply: null unless it is JSON.
    #[track_caller]
    pub fn try_api(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let path = if path.starts_with('/') { path.to_owned() } else { format!("/repos/{}/{path}", self.repo) };
        let mut curl = Command::new("curl")
            .args(["-q", "-sS", "--noproxy", "*", "-m", "120", "-w", "\n%{http_code}", "--data-binary", "@-"])
            .args(["-H", "Content-Type: application/json", "-H", &format!("Authorization: token {}", self.token)])
            .args(["-X", method, &format!("{}/api/v1{}", self.url, path.trim_end_matches('/'))])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("curl is installed");
        let body = if body.is_null() { String::new() } else { body.to_string() };
        curl.stdin.take().unwrap().write_all(body.as_bytes()).unwrap();
        let output = String::from_utf8(curl.wait_with_output().unwrap().stdout).unwrap();
        let (reply, status) = output.rsplit_once('\n').unwrap();
        (status.parse().unwrap(), serde_json::from_str(reply).unwrap_or_default())
    }

    /// Opens an issue, and returns its number.
    #[track_caller]
    pub fn issue(&self, title: &str, body: &str) -> u64 {
        self.api("POST", "issues", json!({ "title": title, "body": body }))["number"].as_u64().unwrap()
    }

    /// Protects `main`. `rule` holds the API's fields, such as `required_approvals`.
    #[track_caller]
    pub fn protect(&self, required_checks: &[&str], mut rule: Value) {
        rule["rule_name"] = "main".into();
        rule["enable_status_check"] = (!required_checks.is_empty()).into();
        rule["status_check_contexts"] = required_checks.into();
        self.api("POST", "branch_protections", rule);
    }
}
