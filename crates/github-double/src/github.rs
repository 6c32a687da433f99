//! The handle that a test holds.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, MutexGuard};
use std::thread;

use crate::git::Git;
use crate::server::Server;
use crate::{Call, Fault, Logged, State, TOKEN, graphql, provided, rest};

pub struct GitHub {
    server: Arc<Server>,
    /// The API's, and that of the other origin to which logs redirect.
    addresses: [SocketAddr; 2],
    remote: PathBuf,
    folder: tempfile::TempDir,
}

impl GitHub {
    /// A repository with one commit on `main`.
    pub fn start() -> Self {
        let github = Self::empty();
        github.state().commit("main", "README.md", "one\ntwo\nthree\n");
        github
    }

    /// A repository to which the test pushes the first commit.
    pub fn empty() -> Self {
        // Here, so that a client's timeout does not cover the parsing.
        thread::scope(|scope| {
            scope.spawn(graphql::load);
            rest::load();
        });
        let folder = tempfile::Builder::new().prefix("github-double-").tempdir().unwrap();
        let remote = folder.path().join("app.git");
        let git = Git::new(remote.clone());
        git.run(&["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let addresses = listeners.each_ref().map(|listener| listener.local_addr().unwrap());
        let server = Arc::new(Server::new(State::new(git, addresses.map(|address| format!("http://{address}")))));
        let [api, storage] = listeners;
        server.listen(api, Server::api);
        server.listen(storage, Server::storage);
        Self { server, addresses, remote, folder }
    }

    /// The server's root: the APIs are at `/api/v3` and `/api/graphql`.
    pub fn url(&self) -> String {
        format!("http://{}", self.addresses[0])
    }

    /// The bare repository, which serves as a git remote.
    pub fn remote(&self) -> &Path {
        &self.remote
    }

    /// All that GitHub knows, to read or to change, with every push noticed. It is a lock: requests wait while it is
    /// held, and so would a second call within one statement.
    pub fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.server.lock();
        state.catch_up();
        state
    }

    pub fn once(&self, call: Call, fault: Fault) {
        self.times(1, call, fault);
    }

    pub fn times(&self, times: usize, call: Call, fault: Fault) {
        self.server.lock().faults.arm(call, fault, times);
    }

    /// Until `heal`.
    pub fn always(&self, call: Call, fault: Fault) {
        self.times(usize::MAX, call, fault);
    }

    /// Disarms every fault, and lets held requests go on.
    pub fn heal(&self) {
        self.server.heal();
    }

    /// The requests of this kind so far, in order, whatever became of them.
    pub fn requests(&self, call: Call) -> Vec<Logged> {
        self.server.log().iter().filter(|request| request.is(call)).cloned().collect()
    }

    pub fn count(&self, call: Call) -> usize {
        self.server.log().iter().filter(|request| request.is(call)).count()
    }

    /// The breaches so far, which then no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.server.lock().violations)
    }

    /// Runs the real `gh` on this repository, and returns its output. It must succeed.
    #[track_caller]
    pub fn gh(&self, arguments: &[&str]) -> String {
        let mut gh = Command::new(provided("FLEETLANE_TEST_GH"));
        gh.args(arguments).current_dir(self.folder.path()).env_clear().env("HOME", self.folder.path());
        gh.env("PATH", std::env::var_os("PATH").unwrap()).env("HTTP_PROXY", self.url());
        gh.envs([("GH_HOST", "github.localhost"), ("GH_REPO", crate::REPO), ("GH_TOKEN", TOKEN)]);
        let output = gh.envs([("GH_TELEMETRY", "0"), ("GH_NO_UPDATE_NOTIFIER", "1")]).output().unwrap();
        assert!(output.status.success(), "gh {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.lock().is_stopped = true;
        self.heal();
        for address in self.addresses {
            // Wakes the listener, which then ends.
            drop(TcpStream::connect(address));
        }
        let violations = self.take_violations().join("\n");
        if thread::panicking() {
            eprintln!("{violations}");
        } else {
            assert!(violations.is_empty(), "the GitHub double objects:\n{violations}");
        }
    }
}
