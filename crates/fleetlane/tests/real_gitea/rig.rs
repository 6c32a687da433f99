//! What the other tests rely on.

use crate::support::*;

#[test]
fn a_wired_world_has_pushed_its_base_and_both_users_reach_it() {
    let (world, gitea) = hosted("");
    gitea.protect(&["build"], json!({}));
    let branch = gitea.bot().get("branches/main");
    assert_eq!(branch["commit"]["id"], world.git("rev-parse main"));
    assert_eq!(branch["status_check_contexts"], json!(["build"]));
    assert_eq!(gitea.bot().get("/user")["login"], "bot");
}
