//! Overlap of write sets: examples, and a comparison with brute force.

use fastrand::Rng;
use fleetlane_core::paths::{Matcher, Pattern, overlap};

/// Each set is its patterns, between spaces.
fn witness(a: &str, b: &str, shared: &str) -> Option<String> {
    let set = |set: &str| set.split_whitespace().map(|text| text.parse().expect("a pattern")).collect::<Vec<_>>();
    let (a, b, shared) = (set(a), set(b), set(shared));
    let found = overlap(&a, &b, &shared);
    assert_eq!(found.is_some(), overlap(&b, &a, &shared).is_some(), "{a:?} and {b:?}, the other way round");
    found
}

#[test]
fn an_overlap_is_shown_by_a_readable_path() {
    for (a, b, path) in [
        ("src/a.rs", "src/a.rs", "src/a.rs"),
        ("src", "src/api/a.rs", "src/api/a.rs"),
        ("src/**", "src/**", "src/x"),
        ("docs src/*.rs", "tests src", "src/x.rs"),
        ("src/api", "**/*.rs", "src/api/x.rs"),
        ("README.md", "**/*.rs", "README.md/x.rs"),
        ("crates/*/src/**", "**/core/**/*.rs", "crates/core/src/x.rs"),
        ("*.{js,ts}", "*.{ts,css}", "x.ts"),
        ("v[0-5]", "v[!0-4]", "v5"),
        ("**/.env", "*", ".env"),
        ("app/[id]", "**/*.tsx", "app/[id]/x.tsx"),
        (r"a\*b*", "a?b", "a*b"),
        ("é*", "*ü", "éü"),
    ] {
        assert_eq!(witness(a, b, "").as_deref(), Some(path), "{a} and {b}");
    }
}

#[test]
fn sets_with_no_path_in_common_do_not_overlap() {
    for (a, b) in [
        ("", "**"),
        ("src/a.rs", "src/b.rs"),
        ("src", "src2"),
        ("docs/**", "src/**"),
        ("src/*.rs", "src/*.md"),
        ("src/*.rs", "src/api/*.rs"),
        ("src/*.md", "src/a.rs"),
        ("**/*.rs", "**/*.md"),
        ("**/*.{js,ts}", "**/*.{css,html}"),
    ] {
        assert_eq!(witness(a, b, ""), None, "{a} and {b}");
    }
}

#[test]
fn only_a_valid_path_counts() {
    for (a, b) in [(".?", "?."), ("a/*", "?[!a]"), ("a\0", "*"), ("a\0*", "**"), ("[é]", "?"), ("é", "?")] {
        assert_eq!(witness(a, b, ""), None, "{a} and {b}");
    }
    assert_eq!(witness("[é][é]", "??", "").as_deref(), Some("é"));
}

#[test]
fn shared_paths_are_subtracted() {
    for (a, b, shared, path) in [
        ("NEWS", "NEWS", "NEWS", None),
        ("NEWS src", "NEWS src", "NEWS", Some("src")),
        ("**", "Cargo.lock", "*.lock", None),
        ("**", "{Cargo,yarn}.lock", "*.lock", None),
        ("docs/**", "**/*.md", "docs", None),
        ("docs/**", "**/*.md", "docs/*.md", Some("docs/x/x.md")),
        ("{a,b,c}.md", "?.md", "a.md b.md", Some("c.md")),
        ("{a,b,c}.md", "?.md", "a.md [bc].md", None),
    ] {
        assert_eq!(witness(a, b, shared).as_deref(), path, "{a} and {b}, less {shared}");
    }
}

#[test]
fn what_is_too_intricate_to_decide_overlaps() {
    let too_many_states = format!("*a{}[b]", "?".repeat(40));
    let too_long = format!("{}[b]", "*a".repeat(20_000));
    for hard in [&too_many_states, &too_long] {
        assert_eq!(witness(hard, "*c", "").as_ref(), Some(hard));
    }
    // Each is small, but a search has to remember which of the letters it has seen.
    let shared: Vec<_> = ('a'..='z').map(|letter| format!("*{letter}*0")).collect();
    assert_eq!(witness("*[a-z]*0", "?*0", &shared.join(" ")).as_deref(), Some("*[a-z]*0"));
}

#[test]
fn many_shared_patterns_do_not_make_a_question_too_intricate() {
    let shared = "**/*.lock **/package-lock.json **/go.sum NEWS **/*.snap **/generated/** **/*.pb.go **/mod.rs docs/**";
    assert_eq!(witness("**/*.{js,ts}", "**/*.{css,html}", shared), None);
    assert_eq!(witness("**/*test*/**/*.{js,ts}", "**/*api*/**/*.{css,html}", shared), None);
    assert_eq!(witness("src/**", "**/*.{snap,lock}", shared), None);
    assert_eq!(witness("src/**", "**/*.{snap,json5}", shared).as_deref(), Some("src/x.json5"));
}

#[test]
fn a_pattern_is_stored_as_its_text() {
    let pattern: Pattern = serde_json::from_str(r#""./src/*.rs""#).unwrap();
    assert_eq!(serde_json::to_string(&pattern).unwrap(), r#""src/*.rs""#);
}

#[test]
fn a_long_list_of_alternatives_is_still_decided() {
    let names: Vec<_> = (0..200).map(|number| format!("module_{number}")).collect();
    let list = format!("src/{{{}}}/*.rs", names.join(","));
    assert_eq!(witness(&list, "src/*_200/**", ""), None);
    assert_eq!(witness(&list, "src/*_199/**", "").as_deref(), Some("src/module_199/x.rs"));
}

fn is_valid(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..")) && !path.contains('\0')
}

fn random_pattern(rng: &mut Rng) -> Option<Pattern> {
    let plain = ["a", "a", "b", "b", ".", "/", "/"];
    let wild = ["*", "*", "?", "**", "**/", "/**", "[ab]", "[!a]", "[.-a]", "{a,b/}", "{b,*.}", "{a/**,.}", r"\a", "é"];
    let piece = |_| if rng.bool() { plain[rng.usize(..plain.len())] } else { wild[rng.usize(..wild.len())] };
    let pieces: Vec<_> = (0..4).map(piece).collect();
    pieces[..rng.usize(1..=4)].concat().parse().ok()
}

/// Every short path, and those at and just below the patterns' spellings.
fn paths(patterns: &[Pattern]) -> Vec<String> {
    let mut paths = vec![String::new()];
    let mut last = paths.clone();
    for _ in 0..5 {
        last = last.iter().flat_map(|path| ["a", "b", ".", "/"].map(|more| format!("{path}{more}"))).collect();
        paths.extend(last.clone());
    }
    paths.extend(["c", "ac", "c/a", "a/c", "é", "aé", "éa", "é/é"].map(String::from));
    paths.extend(patterns.iter().flat_map(|pattern| ["", "/a", "/b"].map(|below| format!("{pattern}{below}"))));
    paths.retain(|path| is_valid(path));
    paths
}

#[test]
fn the_answer_agrees_with_brute_force() {
    let mut rng = Rng::with_seed(1);
    // Matching is slow without optimization, so the cases draw on one pool, matched once.
    let pool: Vec<_> = std::iter::repeat_with(|| random_pattern(&mut rng)).flatten().take(120).collect();
    let matchers: Vec<_> = pool.chunks(1).map(|one| Matcher::new(one).unwrap()).collect();
    let paths = paths(&pool);
    let matched: Vec<Vec<usize>> =
        matchers.iter().map(|matcher| (0..paths.len()).filter(|&at| matcher.matches(&paths[at])).collect()).collect();
    let matches = |set: &[usize], path: &str| set.iter().any(|&one| matchers[one].matches(path));

    let (mut overlapping, mut apart) = (0, 0);
    for _ in 0..4000 {
        let sets =
            [1, 1, 0].map(|least| (0..rng.usize(least..=2)).map(|_| rng.usize(..pool.len())).collect::<Vec<_>>());
        let case = sets.each_ref().map(|set| set.iter().map(|&one| pool[one].clone()).collect::<Vec<_>>());
        let [a, b, shared] = &sets;
        if let Some(path) = overlap(&case[0], &case[1], &case[2]) {
            overlapping += 1;
            let holds = is_valid(&path) && matches(a, &path) && matches(b, &path) && !matches(shared, &path);
            assert!(holds, "{path:?} is no witness for {case:?}");
            continue;
        }
        apart += 1;
        let claims = |set: &[usize], at: usize| {
            set.iter().filter(|&&one| matched[one].binary_search(&at).is_ok()).any(|&one| {
                let text = pool[one].as_str();
                let below = paths[at] != text && pool[one].names(&paths[at]);
                !(below && (text.contains(['*', '?']) || matches(shared, text)))
            })
        };
        let is_shared = |at| shared.iter().any(|&one| matched[one].binary_search(&at).is_ok());
        for &at in a.iter().flat_map(|&one| &matched[one]) {
            assert!(!claims(b, at) || is_shared(at) || !claims(a, at), "{:?} was missed in {case:?}", paths[at]);
        }
    }
    assert!(overlapping > 1000 && apart > 1000, "{overlapping} overlap, and {apart} do not");
}
