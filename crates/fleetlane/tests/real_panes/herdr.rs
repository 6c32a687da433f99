//! The runner `herdr`, against a double of its socket. tmux lends the double its terminals.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex};

use fleetlane_testkit::until;
use serde_json::{Value, json};

use crate::support::{Panes, scripted};

/// Each request, with its reply.
type Traffic = Arc<Mutex<Vec<(Value, Value)>>>;

fn serve(w: &mut Panes, protocol: u32) -> Traffic {
    let socket = w.root.join("herdr.sock");
    let (listener, traffic) = (UnixListener::bind(&socket).unwrap(), Traffic::default());
    w.env.insert("HERDR_SOCKET_PATH".into(), socket.to_str().unwrap().into());
    w.env.insert("HERDR_WORKSPACE_ID".into(), "closed".into());
    let (env, seen) = (w.env.clone(), traffic.clone());
    let answer = move |method: &str, params: &Value| match method {
        "ping" => Ok(json!({ "type": "pong", "version": "0.8.2", "protocol": protocol })),
        "layout.apply" if params["workspace_id"] == "closed" => Err("no such workspace"),
        "layout.apply" => {
            let argv = params["root"]["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
            let mut tmux = std::process::Command::new("tmux");
            tmux.env_clear().envs(&env).args(["-L", "fleetlane", "new-session", "-d"]);
            assert!(
                tmux.args(["-e", "HERDR_PANE_ID=p1", "-e", "HERDR_TAB_ID=t1"]).args(argv).status().unwrap().success()
            );
            let layout = json!({
                "workspace_id": "w1", "tab_id": "t1", "zoomed": false, "focused_pane_id": "p1", "root": params["root"],
            });
            Ok(json!({ "type": "layout_apply", "layout": layout }))
        }
        "pane.report_agent" | "tab.focus" => Ok(json!({ "type": "ok" })),
        _ => Err("no such method"),
    };
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Value =
                serde_json::from_str(&BufReader::new(&stream).lines().next().unwrap().unwrap()).unwrap();
            let reply = match answer(request["method"].as_str().unwrap(), &request["params"]) {
                Ok(result) => json!({ "id": request["id"], "result": result }),
                Err(message) => json!({ "id": request["id"], "error": { "code": "not_found", "message": message } }),
            };
            println!("{}", json!([request, reply]));
            seen.lock().unwrap().push((request, reply.clone()));
            writeln!(stream, "{reply}").unwrap();
        }
    });
    traffic
}

fn asked(traffic: &Traffic, method: &str) -> Option<Value> {
    traffic.lock().unwrap().iter().rfind(|(it, _)| it["method"] == method).map(|(it, _)| it["params"].clone())
}

#[test]
fn a_job_gets_a_labelled_tab_that_shows_its_state() {
    let mut w = scripted("herdr");
    let traffic = serve(&mut w, 22);
    w.task("a", "", "[ $HERDR_PANE_ID = p1 ] && await go && work");
    w.dispatch("a");
    assert_eq!(w.pane("a"), "p1");
    assert_eq!(asked(&traffic, "layout.apply").unwrap()["tab_label"], "ticket:a");
    until("its state", || asked(&traffic, "pane.report_agent").is_some_and(|it| it["state"] == "working"));
    w.fleetlane(&["attach", "a"], 0);
    assert_eq!(asked(&traffic, "tab.focus").unwrap()["tab_id"], "t1");
    w.signal("go");
    w.fleetlane(&["wait", "a"], 0);
    assert_eq!(w.landed(), ["a"]);
}

#[test]
fn one_that_is_unreachable_or_too_old_is_named_before_any_claim() {
    let mut w = scripted("herdr");
    w.task("a", "", "work");
    assert!(w.run(2).stderr.contains("herdr does not answer at"));
    serve(&mut w, 19);
    assert!(w.run(2).stderr.contains("older than 20"));
    assert!(w.lane("a").is_null());
}
