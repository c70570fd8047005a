//! A way into the parsers of a server's reply, for the fuzz target.

use reqwest::header::HeaderMap;
use reqwest::{Response, ResponseBuilderExt, Url};

use super::cookies::Cookies;
use super::failure::Failure;
use super::reply::content_range;
use super::s3::error_code;

/// Reads each line of `text` as a reply's header, and all of it as S3's account of an error.
pub fn reply(text: &str) {
    let url = Url::parse("https://www.example.com/in/gate").expect("a valid URL");
    let mut builder = http::Response::builder().status(503).url(url.clone());
    for (name, value) in text.lines().filter_map(|line| line.split_once(": ")) {
        builder = builder.header(name, value);
    }
    let Ok(reply) = builder.body("").map(Response::from) else {
        return;
    };
    assert!(content_range(&reply).is_none_or(|(range, len)| !range.is_empty() && range.end <= len));
    let pause = Failure::refusal(&reply, error_code(text.as_bytes())).pause(1, 1);
    assert!(pause.is_ok_and(|pause| pause.as_secs() <= 3600));
    let (cookies, mut headers) = (Cookies::default(), HeaderMap::new());
    cookies.take_from(&reply);
    let stranger = Url::parse("https://example.org/in/a").expect("a valid URL");
    cookies.add_to(&mut headers, &stranger);
    assert!(headers.is_empty());
    cookies.add_to(&mut headers, &url);
}
