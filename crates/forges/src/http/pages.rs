//! Lists that come in pages. Half a list is never given for the whole.

use fleetlane_core::forge::Trouble;
use serde::de::{DeserializeOwned, IgnoredAny};
use ureq::http::Method;

use super::{Client, Reply};
use crate::Answer;

/// A server that never stops paging must not keep a thread for ever.
pub(crate) const MOST_PAGES: usize = 2000;
const LINKED_PAGE: usize = 100;

fn with_query(path: &str, query: &str) -> String {
    format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' })
}

impl Client {
    /// Gitea's way: numbered pages, of a size that the server may lower.
    pub fn page(&self, path: &str, number: usize) -> Answer<Reply<'_>> {
        self.get(&with_query(path, &format!("limit=50&page={number}")))
    }

    pub fn numbered<T: DeserializeOwned>(&self, path: &str) -> Answer<Vec<T>> {
        Ok(self.numbered_in(path, |page: Option<Vec<T>>| page.unwrap_or_default())?.0)
    }

    /// All items, and how many the server last said that there are.
    pub fn numbered_in<P: DeserializeOwned, T>(
        &self,
        path: &str,
        items: impl Fn(P) -> Vec<T>,
    ) -> Answer<(Vec<T>, Option<usize>)> {
        let mut all = Vec::new();
        for number in 1..=MOST_PAGES {
            let reply = self.page(path, number)?;
            let (page, total) = (items(reply.json()?), reply.header("x-total-count").and_then(|it| it.parse().ok()));
            let is_empty = page.is_empty();
            all.extend(page);
            if is_empty || total.is_some_and(|total| all.len() >= total) {
                return Ok((all, total));
            }
        }
        Err(self.endless(path))
    }

    /// GitHub's way: each page links to the next.
    pub fn linked<T: DeserializeOwned>(&self, path: &str) -> Answer<Vec<T>> {
        self.linked_in(self.first_page(path)?, |page: Vec<T>| page)
    }

    pub fn first_page(&self, path: &str) -> Answer<Reply<'_>> {
        self.get(&with_query(path, &format!("per_page={LINKED_PAGE}")))
    }

    /// All items, from the page that is `reply` on.
    pub fn linked_in<'a, P: DeserializeOwned, T>(
        &'a self,
        mut reply: Reply<'a>,
        items: impl Fn(P) -> Vec<T>,
    ) -> Answer<Vec<T>> {
        let mut all = Vec::new();
        for _ in 0..MOST_PAGES {
            all.extend(items(reply.json()?));
            let Some(next) = reply.header("link").and_then(next_page) else { return Ok(all) };
            let url = self.server.own(next).ok_or_else(|| self.elsewhere(&reply.request, next))?;
            reply = self.rest(&Method::GET, &url, None)?;
        }
        Err(self.endless(&reply.request))
    }

    pub fn endless(&self, what: &str) -> Trouble {
        self.unreadable(what, &format!("it has more than {MOST_PAGES} pages"))
    }
}

impl Reply<'_> {
    pub(super) fn is_full_page(&self) -> bool {
        self.header("link").is_some() || self.parse::<Vec<IgnoredAny>>().is_ok_and(|items| items.len() >= LINKED_PAGE)
    }
}

fn next_page(links: &str) -> Option<&str> {
    links.split('<').filter_map(|link| link.split_once('>')).find(|it| it.1.contains("rel=\"next\"")).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_page_is_found_among_other_links() {
        assert_eq!(next_page(r#"</x?page=1>; rel="prev", </x?l=a,b&page=3>; rel="next""#), Some("/x?l=a,b&page=3"));
        assert_eq!(next_page(r#"</x?page=1>; rel="first""#), None);
    }
}
