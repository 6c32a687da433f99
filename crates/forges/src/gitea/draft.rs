//! On Gitea a pull request is a draft by the way that its title begins.

/// The server's defaults, which it matches in any case.
const MARKS: [&str; 2] = ["WIP:", "[WIP]"];

fn unmark(title: &str) -> Option<&str> {
    let (_, rest) = MARKS
        .iter()
        .find_map(|mark| title.split_at_checked(mark.len()).filter(|(start, _)| start.eq_ignore_ascii_case(mark)))?;
    Some(rest.trim_start())
}

pub(super) fn is_marked(title: &str) -> bool {
    unmark(title).is_some()
}

pub(super) fn marked(title: &str) -> String {
    format!("{} {}", MARKS[0], unmarked(title))
}

/// Without any mark, as a task's own title may begin with one too.
pub(super) fn unmarked(title: &str) -> &str {
    let bare = std::iter::successors(Some(title.trim()), |title| unmark(title)).last();
    // Gitea takes an empty title to mean no change.
    bare.filter(|bare| !bare.is_empty()).unwrap_or("WIP")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_can_be_a_draft_and_then_ready() {
        for (title, ready) in
            [("Add a", "Add a"), ("wip: [WIP]Add a", "Add a"), (" [wip] ", "WIP"), ("Wipe", "Wipe"), ("WIPé", "WIPé")]
        {
            assert!(is_marked(&marked(title)) && !is_marked(ready));
            assert_eq!((unmarked(title), unmarked(&marked(title))), (ready, ready));
        }
    }
}
