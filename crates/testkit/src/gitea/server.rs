//! The Gitea server that the tests of one process share.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use crate::{until, write};

const NOBODY: u32 = 65534;

/// Statics are never dropped, so the server's end hangs on a pipe that closes with the test process, however that ends.
const KEEPER: &str = r#"exec 3<&0
gitea web </dev/null >web.log 2>&1 & server=$!
{ cat <&3; kill -9 $server; } &
wait $server; cat web.log >ended; cat; rm -rf "$GITEA_WORK_DIR""#;

const SETTINGS: &str = "RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = @PORT
ROOT_URL = http://127.0.0.1:@PORT/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
";

pub struct Server {
    pub url: String,
    pub admin_token: String,
    pub bot_token: String,
    _keeper: Child,
}

impl Server {
    pub fn start() -> Self {
        let install = env::var("FLEETLANE_TEST_GITEA");
        let install = install.expect("FLEETLANE_TEST_GITEA is set: run this test with `cargo xtask real gitea`");
        let folder = tempfile::Builder::new().prefix("fleetlane-gitea-").tempdir().unwrap().keep();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let settings = folder.join("custom/conf/app.ini");
        write(&settings, SETTINGS.replace("@PORT", &address.port().to_string()));

        // Gitea does not run as root.
        let is_root = folder.metadata().unwrap().uid() == 0;
        for path in settings.ancestors().take_while(|path| is_root && path.starts_with(&folder)) {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let shell = |script: &str| shell(script, &install, &folder, is_root);
        let run = |script: &str| {
            let output = shell(script).output().unwrap();
            assert!(output.status.success(), "{script}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("gitea migrate");
        let [admin_token, bot_token] = [("admin", "--admin"), ("bot", "")].map(|(name, flags)| {
            let output = run(&format!(
                "gitea admin user create --username {name} --email {name}@example.invalid {flags} \
                 --password made-up-password --must-change-password=false --access-token --access-token-scopes all"
            ));
            let is_token = |word: &&str| word.len() == 40 && word.chars().all(|c| c.is_ascii_hexdigit());
            output.split_whitespace().find(is_token).expect("a token").to_owned()
        });

        let mut keeper = shell(KEEPER);
        keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let server =
            Self { url: format!("http://{address}"), admin_token, bot_token, _keeper: keeper.spawn().unwrap() };
        until("Gitea to listen", || {
            assert_eq!(fs::read_to_string(folder.join("ended")).ok(), None, "Gitea has ended");
            TcpStream::connect(address).is_ok()
        });
        server
    }
}

fn shell(script: &str, install: &str, folder: &Path, is_root: bool) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).current_dir(folder).env_clear();
    command.env("PATH", format!("{install}/bin:/usr/bin:/bin")).env("USER", "gitea");
    command.env("HOME", folder).env("GITEA_WORK_DIR", folder);
    if is_root {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}
