//! The cookies that redirects set, as gateways do that sign a client in on the way to an object.
//!
//! They live as long as one video is open, and go only where that video's own redirects lead.

use arc_swap::ArcSwap;
use reqwest::header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE};
use reqwest::{Response, Url};

/// As many as RFC 6265 asks a client to keep for a domain.
const MOST_COOKIES: usize = 50;

#[derive(Clone)]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    covers_subdomains: bool,
    path: String,
    is_secure: bool,
}

impl Cookie {
    /// `None` also for one that names another's domain.
    fn parse(text: &str, from: &Url) -> Option<Self> {
        let mut parts = text.split(';');
        let (name, value) = parts.next()?.split_once('=')?;
        let mut cookie = Self {
            name: name.trim().to_owned(),
            value: value.trim().to_owned(),
            domain: from.host_str()?.to_owned(),
            covers_subdomains: false,
            path: from.path().rsplit_once('/')?.0.to_owned(),
            is_secure: false,
        };
        for part in parts {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            match (key.trim().to_ascii_lowercase().as_str(), value.trim()) {
                ("domain", domain) if !domain.is_empty() => {
                    cookie.domain = domain.trim_start_matches('.').to_ascii_lowercase();
                    cookie.covers_subdomains = true;
                }
                ("path", path) if path.starts_with('/') => cookie.path = path.to_owned(),
                ("secure", _) => cookie.is_secure = true,
                _ => {}
            }
        }
        cookie.is_for_host(from).then_some(cookie)
    }

    fn is_for_host(&self, url: &Url) -> bool {
        let prefix = url.domain().and_then(|own| own.strip_suffix(&self.domain));
        url.host_str() == Some(&self.domain)
            || self.covers_subdomains && prefix.is_some_and(|prefix| prefix.ends_with('.'))
    }

    fn is_for(&self, url: &Url) -> bool {
        let rest = url.path().strip_prefix(self.path.trim_end_matches('/'));
        self.is_for_host(url)
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            && (url.scheme() == "https" || !self.is_secure)
    }
}

#[derive(Default)]
pub(super) struct Cookies(ArcSwap<Vec<Cookie>>);

impl Cookies {
    pub(super) fn take_from(&self, reply: &Response) {
        let texts = reply.headers().get_all(SET_COOKIE).into_iter();
        for new in texts.filter_map(|text| Cookie::parse(text.to_str().ok()?, reply.url())) {
            self.0.rcu(|known| {
                let others = known.iter().filter(|old| {
                    (&old.name, &old.domain, &old.path) != (&new.name, &new.domain, &new.path)
                });
                let kept = std::iter::once(&new).chain(others).take(MOST_COOKIES);
                kept.cloned().collect::<Vec<_>>()
            });
        }
    }

    /// Joins those for `url` to any that the caller gave.
    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let known = self.0.load();
        let fitting = known.iter().filter(|cookie| cookie.is_for(url));
        let mut pairs: Vec<_> = fitting
            .map(|cookie| format!("{}={}", cookie.name, cookie.value).into_bytes())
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
            ("a=1; Path=/; Secure", "http://www.example.com/a.mp4", false),
        ] {
            let cookie = Cookie::parse(text, &from);
            assert_eq!(
                cookie.is_some_and(|cookie| cookie.is_for(&url(to))),
                is_sent,
                "{text}"
            );
        }
    }
}
