//! HTTP clients that honour the proxy variables and the system's certificates.

use std::{error::Error, io, iter::successors, net::IpAddr, sync::OnceLock, time::Duration};

use encoding_rs::{Encoding, UTF_8};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{
    Client, NoProxy, Proxy, RequestBuilder, Response, Url,
    header::{ACCEPT_ENCODING, HeaderMap, HeaderValue},
    redirect::Policy,
};

use crate::{Variables, fault, set_in};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PROXY_SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

static PROXY_SETTINGS: OnceLock<Vec<Variables>> = OnceLock::new();

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// It names the variable and not the value, which may hold a password.
    #[error("{0} is not a proxy's address; write it like http://HOST:PORT or socks5h://HOST:PORT")]
    Proxy(String),
    #[error("{0}")]
    Setup(String),
}

/// Says where this process finds its proxy variables, strongest first. Only the first call counts.
pub fn take_proxies_from(layers: &[&Variables]) {
    PROXY_SETTINGS.get_or_init(|| layers.iter().copied().cloned().collect());
}

/// The shared client for `url`. It follows no redirect, because only the caller knows which
/// headers may travel on.
pub fn client_for(url: &Url) -> Result<&'static Client, ClientError> {
    static CLIENTS: [[OnceLock<Client>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];

    let (is_local, is_plain) = (is_loopback(url), url.scheme() == "http");
    let shared = &CLIENTS[usize::from(is_local)][usize::from(is_plain)];
    if let Some(client) = shared.get() {
        return Ok(client);
    }
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is small to build")]
    let cryptography = rustls::crypto::ring::default_provider();
    // An error means that it is installed already.
    let _ = cryptography.install_default();
    // A gateway may hold a stream back to compress it. What comes compressed anyway is decoded.
    let uncompressed = (ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let mut builder = Client::builder()
        .user_agent(concat!("chatcli/", env!("CARGO_PKG_VERSION")))
        .default_headers(HeaderMap::from_iter([uncompressed]))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(Policy::none())
        .no_proxy();
    let settings = PROXY_SETTINGS.get().map_or(&[][..], Vec::as_slice);
    // A proxy elsewhere cannot reach this machine's loopback.
    if !is_local && let Some(proxy) = proxy_for(url.scheme(), settings)? {
        builder = builder.proxy(proxy);
    }
    // Loading the system's roots costs more than a whole turn against a local server.
    if is_local && is_plain {
        builder = builder.tls_certs_only([]);
    }
    let client = builder.build().map_err(|error| ClientError::Setup(root_cause(error)))?;
    Ok(shared.get_or_init(|| client))
}

fn proxy_for(scheme: &str, settings: &[Variables]) -> Result<Option<Proxy>, ClientError> {
    let Some((name, address)) = proxy_setting(&[scheme, "all"], settings) else { return Ok(None) };
    // The library would go direct if it did not know the scheme.
    let is_known = address
        .split_once("://")
        .is_none_or(|(scheme, _)| PROXY_SCHEMES.contains(&&*scheme.to_ascii_lowercase()));
    let proxy = Proxy::all(address).ok().filter(|_| is_known).ok_or(ClientError::Proxy(name))?;
    let exempt =
        proxy_setting(&["no"], settings).and_then(|(_, hosts)| NoProxy::from_string(hosts));
    Ok(Some(proxy.no_proxy(exempt)))
}

/// The name and the value of the first `KIND_PROXY` or `kind_proxy` that is set.
fn proxy_setting<'a>(kinds: &[&str], settings: &'a [Variables]) -> Option<(String, &'a str)> {
    let names = kinds.iter().map(|kind| format!("{kind}_proxy"));
    let names = names.flat_map(|name| [name.to_ascii_uppercase(), name]);
    settings.iter().find_map(|layer| {
        names.clone().find_map(|name| set_in(layer, &name).map(|value| (name, value)))
    })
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

/// The encoding that `Content-Type` names, or else UTF-8.
pub fn charset(headers: &HeaderMap) -> &'static Encoding {
    let kind = header(headers, "content-type").unwrap_or_default().to_ascii_lowercase();
    let label = kind.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    label.and_then(|it| Encoding::for_label(it.trim_matches('"').as_bytes())).unwrap_or(UTF_8)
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
    let is_own = |ip: IpAddr| ip.to_canonical().is_loopback() || ip.is_unspecified();
    host.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        || host.parse().is_ok_and(is_own)
}

/// The innermost reason for a failure, such as "Connection refused". It never holds the URL.
pub fn root_cause(error: reqwest::Error) -> String {
    causes(&error.without_url()).last().map(ToString::to_string).unwrap_or_default()
}

/// Whether the server's certificate was refused.
pub fn is_bad_certificate(error: &reqwest::Error) -> bool {
    causes(error).any(|it| matches!(it.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))))
}

/// Whether nothing answered, as when a server is starting or the network is down.
pub fn is_unreachable(error: &reqwest::Error) -> bool {
    let mut io_errors = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    !error.is_connect() || error.is_timeout() || io_errors.any(|it| it.raw_os_error().is_some())
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    successors(Some(error as &dyn Error), |&cause| match cause.downcast_ref::<io::Error>() {
        // Its `source` skips the error that it wraps.
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn Error),
        None => cause.source(),
    })
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderName;

    use super::*;

    #[test]
    fn a_proxy_variable_comes_from_the_strongest_layer_that_has_one() {
        let layer =
            |pairs: &[(&str, &str)]| pairs.iter().map(|&(a, b)| (a.into(), b.into())).collect();
        let settings: [Variables; 2] = [
            layer(&[("all_proxy", "a"), ("HTTP_PROXY", "b"), ("NO_PROXY", "")]),
            layer(&[("HTTPS_PROXY", "c"), ("no_proxy", "d")]),
        ];
        for (kinds, value) in
            [(&["http", "all"][..], "b"), (&["https", "all"], "a"), (&["no"], "d")]
        {
            assert_eq!(proxy_setting(kinds, &settings).unwrap().1, value);
        }
    }

    #[test]
    fn loopback_has_many_names() {
        let is_local = |host| is_loopback(&format!("http://{host}/").parse().unwrap());
        for host in ["LOCALHOST.", "app.localhost", "127.9.0.1", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(is_local(host), "{host}");
        }
        assert!(!is_local("localhost.example") && !is_local("notlocalhost"));
    }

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
