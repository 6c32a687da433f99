//! What a recycled worktree holds, what `setup` and `copy` add to it, and how many there are.

use crate::support::*;

const LIST: &str = r#"find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | xargs >"$W/listing""#;

#[test]
fn a_recycled_worktree_holds_the_base_and_the_keep_paths_alone() {
    let world = solo_world("keep = ['target', 'out/deep/cache', 'apps/*/modules', '**/.venv', '{x,y}.db']");
    world.commit(".gitignore", "target\nout\nmodules\n.venv\n*.log\n*.db\n");
    let litter = "for folder in target out/deep/cache out/deep/junk apps/web/modules apps/web/target a/b/.venv; do
            mkdir -p $folder; echo warm >$folder/f
        done
        touch debug.log x.db z.db; chmod a-w out/deep/junk; ln -s \"$W/tasks\" outside.log; work";
    world.task("a", "", litter);
    world.task("b", "needs: [a]", &format!("{LIST}; work"));
    world.run(0);
    let expected = "./.gitignore ./README.md ./a.txt ./a/b/.venv/f ./apps/web/modules/f ./fleetlane.toml \
        ./out/deep/cache/f ./target/f ./x.db\n";
    assert_eq!(world.read("listing"), expected);
    assert_eq!(children(&world.root.join("tasks")).len(), 2);
}

#[test]
fn a_checkout_that_one_job_made_sparse_is_whole_for_the_next() {
    let world = gated_world("reviewers = []\nlimits = { checks = 1, lanes = 1 }");
    world.commit("deep/file", "text");
    let thin_out = "[ -f deep/file ] || exit 1; git sparse-checkout set elsewhere";
    world.task("a", "", &format!("work; {thin_out}"));
    world.task("b", "needs: [a]", &format!("work; {thin_out}"));
    world.check(thin_out);
    world.run(0);
    assert_eq!((world.started().len(), world.git("show main:deep/file")), (2, "text".into()));
}

#[test]
fn the_pool_is_bounded_and_clean_empties_it() {
    let world = gated_world("limits = { workers = 2, lanes = 2, checks = 1, reviews = 1 }");
    for id in ["a", "b", "c", "d", "e"] {
        world.task(id, "", r#"echo "place worker $PWD" >>"$W/log"; work"#);
    }
    world.check(r#"echo "place gate $PWD" >>"$W/log""#);
    world.run(0);
    assert_eq!(worktrees(&world).len(), 4);
    let places = world.log("place");
    assert!(places.iter().all(|(job, place)| places.iter().all(|other| other.1 != *place || other.0 == *job)));

    assert_eq!(world.json(&["clean"])["removed_worktrees"], 4);
    assert_eq!((worktrees(&world).len(), world.git("worktree list").lines().count()), (0, 1));
    world.task("f", "", "work");
    world.run(0);
}

#[test]
fn clean_spares_a_worktree_in_use() {
    let world = solo_world("");
    world.task("a", "", "echo loose >loose; signal working; await go");
    world.add();
    world.fleetlane(&["dispatch"], 0);
    world.await_signal("working");
    assert_eq!(world.json(&["clean"])["removed_worktrees"], 0);
    world.signal("go");
    world.fleetlane(&["wait"], 0);
    assert_eq!(world.git("show main:loose"), "loose");
}

#[test]
fn what_setup_and_copy_put_there_is_never_committed() {
    let world = solo_world(
        r#"copy = [".env", "conf/*.local"]
        setup = 'mkdir -p modules; for file in modules/m "made [1]" README.md; do echo furniture >>"$file"; done; rm gone'"#,
    );
    world.commit(".gitignore", ".env\nmodules/\n");
    world.commit("gone", "tracked");
    world.sh("mkdir conf; for file in .env conf/db.local conf/other; do echo furniture >$file; done");
    let workers = [
        ("leaves", format!("{LIST}; echo $T >$T.txt")),
        ("adds", "work".into()),
        ("stages", "echo $T >$T.txt; git add -A".into()),
        ("commits-all", "echo $T >$T.txt; git add $T.txt; git commit -qam all".into()),
        ("beside", "echo $T >conf/mine".into()),
        ("astray", format!("git checkout -q HEAD^; echo $T >$T.txt; git add -A; {GIVE_UP}")),
        ("unignores", format!("echo '*.o' >.gitignore; work; {GIVE_UP}")),
        ("unignores-and-leaves", format!("echo '*.o' >.gitignore; {GIVE_UP}")),
    ];
    workers.iter().for_each(|(id, script)| world.task(id, "", script));
    world.run(3);
    let listing = world.read("listing");
    assert!(
        listing.contains("./.env") && listing.contains("./conf/db.local") && !listing.contains("other"),
        "{listing}"
    );
    assert_eq!(world.landed().len(), 5);
    assert_eq!(world.git("log --all --format=%s -Sfurniture -- . :!fleetlane.toml"), "");
    assert_eq!(world.git("show main:gone main:conf/mine"), "trackedbeside");
}

#[test]
fn a_workers_own_edit_to_a_file_that_setup_changed_lands() {
    let world = solo_world("setup = 'echo setup >>README.md'");
    world.task("a", "", "echo rewritten >README.md; save");
    world.run(0);
    assert_eq!(world.git("show main:README.md"), "rewritten");
}
