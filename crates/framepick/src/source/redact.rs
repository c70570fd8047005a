//! Names for URLs that are safe to log.

/// Leaves out the user, password, query and fragment. Works on text, as bad URLs get names too.
pub(super) fn without_secrets(url: &str) -> String {
    let scheme_len = url.find("://").map_or(0, |at| at + "://".len());
    let (scheme, rest) = url.split_at(scheme_len);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let mut host_start = authority.rfind('@').map_or(0, |at| at + 1);
    if !is_host_and_port(&authority[host_start..]) {
        // A password with an unescaped `/`, `?` or `#` runs on past the authority.
        host_start = rest.rfind('@').map_or(host_start, |at| at + 1);
    }
    let public = &rest[host_start..];
    let public = public.split(['?', '#']).next().unwrap_or(public);
    format!("{scheme}{public}")
}

fn is_host_and_port(text: &str) -> bool {
    text.ends_with(']')
        || text
            .rsplit_once(':')
            .is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn keeps_only_the_scheme_host_and_path() {
        for (url, name) in [
            ("https://h/a.mp4?sig=secret#t", "https://h/a.mp4"),
            ("http://me:secret@h:80/a@2x.mp4", "http://h:80/a@2x.mp4"),
            ("http://me:se@cret@h/a", "http://h/a"),
            ("http://h?to=me@secret", "http://h"),
            ("http://[::1]/a@b", "http://[::1]/a@b"),
            ("s3://id:se/cr?et@bucket/key", "s3://bucket/key"),
            ("no scheme?secret", "no scheme"),
        ] {
            assert_eq!(without_secrets(url), name);
        }
    }
}
