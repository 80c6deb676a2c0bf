//! HTTP clients that honour the proxy variables and the system's certificates.

use std::{error::Error, sync::OnceLock, time::Duration};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{Client, RequestBuilder, Response, Url, header::HeaderMap, redirect::Policy};

use crate::fault;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The shared client for `url`. It follows no redirect, because only the caller knows which
/// headers may travel on.
pub fn client_for(url: &Url) -> reqwest::Result<&'static Client> {
    static WITH_ROOTS: OnceLock<Client> = OnceLock::new();
    static WITHOUT_ROOTS: OnceLock<Client> = OnceLock::new();

    // Loading the system's roots costs more than a whole turn against a local server.
    let local = is_loopback(url);
    let needs_roots = !local || url.scheme() != "http";
    let shared = if needs_roots { &WITH_ROOTS } else { &WITHOUT_ROOTS };
    if let Some(client) = shared.get() {
        return Ok(client);
    }
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small to build")]
    let cryptography = rustls::crypto::ring::default_provider();
    // An error means that it is installed already.
    let _ = cryptography.install_default();
    let builder = Client::builder()
        .user_agent(concat!("chatcli/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none());
    let client = if needs_roots { builder } else { builder.tls_certs_only([]) }.build()?;
    Ok(shared.get_or_init(|| client))
}

/// Returns when the head of the response has come.
pub async fn send(request: RequestBuilder) -> reqwest::Result<Response> {
    fault::point("before request");
    let response = request.send().await;
    fault::point("after request");
    response
}

/// A header's value, if it is there and is text.
pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// The pause that a server asks for: in milliseconds, in seconds, or until a date. It is cut to
/// `longest`, so that an absurd header cannot overflow the caller's clock.
pub fn retry_after(headers: &HeaderMap, now: Timestamp, longest: Duration) -> Option<Duration> {
    let number = |name| header(headers, name)?.parse::<f64>().ok().filter(|n| n.is_finite());
    let until_date = || {
        let date = DateTimeParser::new().parse_timestamp(header(headers, "retry-after")?).ok()?;
        Some(date.duration_since(now).as_secs_f64())
    };
    let seconds = number("retry-after-ms")
        .map(|milliseconds| milliseconds / 1000.0)
        .or_else(|| number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds.min(longest.as_secs_f64())).ok()
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// The innermost reason for a failure, such as "Connection refused". It never holds the URL.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderName;

    use super::*;

    #[test]
    fn a_server_asks_for_a_pause_in_any_of_three_forms() {
        let now = "2026-12-25T12:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "1.5", Some(1500)),
            ("retry-after", "Fri, 25 Dec 2026 12:00:30 GMT", Some(30_000)),
            ("retry-after", "Fri, 25 Dec 2026 11:00:00 GMT", None),
            ("retry-after", "1e300", Some(604_800_000)),
            ("retry-after", "-1", None),
            ("retry-after", "NaN", None),
        ] {
            let headers =
                HeaderMap::from_iter([(HeaderName::from_static(name), value.parse().unwrap())]);
            assert_eq!(
                retry_after(&headers, now, Duration::from_hours(7 * 24)),
                milliseconds.map(Duration::from_millis),
                "{value}"
            );
        }
    }
}
