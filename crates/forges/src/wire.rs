//! What GitHub's and Gitea's replies have in common.

use fleetlane_core::config::MergeMethod;
use fleetlane_core::forge::{Address, Trouble};
use fleetlane_core::id::Sha;
use serde::{Deserialize, Deserializer};

/// A commit's full id. It will be an argument to git, so nothing else is taken for one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Oid(pub Sha);

impl TryFrom<String> for Oid {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        let is_id = matches!(hex.len(), 40 | 64) && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then(|| Self(Sha::new(&hex))).ok_or("a commit's id is malformed")
    }
}

#[derive(Clone, Deserialize)]
pub(crate) struct User {
    pub login: String,
}

/// Both forges call a deleted account `ghost`.
pub(crate) fn login(user: Option<User>) -> String {
    user.map_or_else(|| "ghost".to_owned(), |user| user.login)
}

#[derive(Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

#[derive(Default, Deserialize)]
pub(crate) struct Permissions {
    pub admin: bool,
    pub push: bool,
}

#[derive(Deserialize)]
pub(crate) struct Text {
    #[serde(default, deserialize_with = "or_default")]
    pub body: String,
}

impl Text {
    /// A forge may trim a text, and change its line ends.
    pub fn says(&self, text: &str) -> bool {
        self.body.trim().lines().eq(text.trim().lines())
    }
}

/// For a field that is null when it is empty.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// `#12` if `repo` is `own`, the name that the forge has for this repository today, or else `owner/name#12`.
pub(crate) fn reference(home: &Address, own: &str, repo: &str, number: u64) -> String {
    let repo = if repo.eq_ignore_ascii_case(own) { &home.repo } else { repo };
    home.reference(&Address { repo: repo.to_owned(), ..home.clone() }, number)
}

/// A review's text, and then each comment after its file and line.
pub(crate) fn remarks(text: &str, comments: impl Iterator<Item = (String, Option<u64>, String)>) -> String {
    let placed = comments.map(|(path, line, body)| match line {
        Some(line) => format!("{path}:{line}: {}", body.trim()),
        None => format!("{path}: {}", body.trim()),
    });
    let parts: Vec<_> = std::iter::once(text.trim().to_owned()).chain(placed).filter(|it| !it.is_empty()).collect();
    parts.join("\n\n")
}

pub(crate) fn unknown_name(home: &Address, kind: &str, name: &str) -> Trouble {
    Trouble::Denied(format!("{} has no {kind} {name:?}: check its spelling", home.repo))
}

pub(crate) fn no_ticket(number: u64) -> Trouble {
    Trouble::Denied(format!("#{number} is a pull request: name an issue as the ticket"))
}

/// Each with whether the repository allows it.
pub(crate) fn allowed(methods: [(MergeMethod, bool); 3]) -> Vec<MergeMethod> {
    methods.into_iter().filter_map(|(method, is_allowed)| is_allowed.then_some(method)).collect()
}

/// At most `most` bytes.
pub(crate) fn end_of(text: &str, most: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(most))..]
}

/// One line of bounded length.
pub(crate) fn brief(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1).take(300).collect()
}
