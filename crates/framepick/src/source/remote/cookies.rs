//! The cookies that servers set, as gateways do that sign a client in on the way to an object.
//!
//! They live as long as one video is open, and go only where that video's own redirects lead.

use arc_swap::ArcSwap;
use cookie_store::{Cookie, CookieDomain};
use reqwest::header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE};
use reqwest::{Response, Url};

/// As many as RFC 6265 asks a client to keep for a domain.
const MOST_COOKIES: usize = 50;

/// `None` also for one that names another's domain, or a public suffix such as `co.uk`.
fn parse(text: &str, from: &Url) -> Option<Cookie<'static>> {
    let mut cookie = Cookie::parse(text, from).ok()?.into_owned();
    if let CookieDomain::Suffix(domain) = &cookie.domain
        && psl::domain(domain.as_bytes()).is_none()
    {
        let is_own = cookie.domain.host_is_identical(from);
        cookie.domain = CookieDomain::host_only(from).ok().filter(|_| is_own)?;
    }
    cookie.domain.matches(from).then_some(cookie)
}

/// A cookie replaces, or deletes, the one with the same key.
fn key<'a>(cookie: &'a Cookie) -> (&'a str, String, &'a str) {
    (cookie.name(), String::from(&cookie.domain), &cookie.path)
}

/// The newest comes first.
#[derive(Default)]
pub(super) struct Cookies(ArcSwap<Vec<Cookie<'static>>>);

impl Cookies {
    pub(super) fn take_from(&self, reply: &Response) {
        let texts = reply.headers().get_all(SET_COOKIE).into_iter();
        for new in texts.filter_map(|text| parse(text.to_str().ok()?, reply.url())) {
            self.0.rcu(|known| {
                let others = known.iter().filter(|old| key(old) != key(&new));
                let all = std::iter::once(&new).chain(others);
                let kept = all.filter(|cookie| !cookie.is_expired()).take(MOST_COOKIES);
                kept.cloned().collect::<Vec<_>>()
            });
        }
    }

    /// Joins those for `url` to any that the caller gave.
    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let known = self.0.load();
        let fitting = known
            .iter()
            .filter(|cookie| cookie.matches(url) && !cookie.is_expired());
        let mut pairs: Vec<_> = fitting
            .map(|cookie| format!("{}={}", cookie.name(), cookie.value()).into_bytes())
            .collect();
        if pairs.is_empty() {
            return;
        }
        pairs.extend(
            headers
                .get_all(COOKIE)
                .iter()
                .map(|given| given.as_bytes().to_vec()),
        );
        if let Ok(joined) = HeaderValue::from_bytes(&pairs.join(&b"; "[..])) {
            headers.insert(COOKIE, joined);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_goes_only_where_it_says() {
        let url = |text| Url::parse(text).unwrap();
        let from = url("https://www.example.com/in/gate");
        for (text, to, is_sent) in [
            ("a=1", "https://www.example.com/in/a.mp4", true),
            ("a=1", "https://www.example.com/inner/a.mp4", false),
            ("a=1; Path=/", "https://www.example.com/a.mp4", true),
            ("a=1; Path=/", "https://cdn.www.example.com/a.mp4", false),
            (
                "a=1; path=/; Domain=.Example.com",
                "https://cdn.example.com/a",
                true,
            ),
            (
                "a=1; Path=/; Domain=example.com",
                "https://badexample.com/a",
                false,
            ),
            (
                "a=1; Path=/; Domain=example.org",
                "https://example.org/a",
                false,
            ),
            ("a=1; Path=/; Domain=com", "https://other.com/a", false),
            ("a=1; Path=/; Secure", "http://www.example.com/a.mp4", false),
        ] {
            let cookie = parse(text, &from);
            assert_eq!(
                cookie.is_some_and(|cookie| cookie.matches(&url(to))),
                is_sent,
                "{text}"
            );
        }
    }
}
