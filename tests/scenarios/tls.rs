//! HTTPS: the system's certificates and the proxy, for requests and for probes.
// Elsewhere the system's certificates are not in a file that a test can replace.
#![cfg(target_os = "linux")]

use std::{
    error::Error,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, mpsc},
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};

use crate::story::*;

#[derive(Debug, PartialEq)]
enum Route {
    Direct,
    Tunnel,
    Socks,
}

/// A name that only the site's proxy knows.
const FAR: &str = "far.invalid";

/// Answers every HTTPS request with a model's reply, and is also a proxy that leads to itself.
struct SecureSite {
    address: SocketAddr,
    certificate: String,
    requests: mpsc::Receiver<Route>,
}

impl SecureSite {
    fn start() -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1", FAR].map(String::from))
            .expect("a key");
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        #[expect(deprecated, reason = "ring is the only provider that is built")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(provider);
        let config =
            config.with_safe_default_protocol_versions().expect("TLS").with_no_client_auth();
        let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into());
        let config = Arc::new(config.expect("a usable certificate"));
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("a bound port");
        let (report, requests) = mpsc::channel();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client that distrusts the certificate hangs up, and is not reported.
                let _ = serve(stream, Arc::clone(&config), &report);
            }
        });
        Self { address, certificate: identity.cert.pem(), requests }
    }

    fn routes(&self) -> Vec<Route> {
        self.requests.try_iter().collect()
    }
}

fn serve(
    mut stream: TcpStream,
    config: Arc<ServerConfig>,
    report: &mpsc::Sender<Route>,
) -> Result<(), Box<dyn Error>> {
    let mut first = [0];
    stream.peek(&mut first)?;
    let route = match &first {
        b"C" => {
            skip_request(&mut stream)?;
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            Route::Tunnel
        }
        // RFC 1928: a greeting with one method, then a request with the host's name.
        [5] => {
            stream.read_exact(&mut [0; 3])?;
            stream.write_all(&[5, 0])?;
            stream.read_exact(&mut [0; 7 + FAR.len()])?;
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            Route::Socks
        }
        _ => Route::Direct,
    };
    let mut stream = StreamOwned::new(ServerConnection::new(config)?, stream);
    skip_request(&mut stream)?;
    report.send(route)?;
    let chunk = json!({"choices": [{"delta": {"content": "Secure"}, "finish_reason": "stop"}]});
    let body = format!("data: {chunk}\n\ndata: [DONE]\n\n");
    let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream";
    write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    Ok(stream.flush()?)
}

fn skip_request(stream: impl Read) -> Result<(), Box<dyn Error>> {
    let mut stream = BufReader::new(stream);
    let mut length = 0;
    for line in stream.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            io::copy(&mut stream.take(length), &mut io::sink())?;
            return Ok(());
        }
        if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.parse()?;
        }
    }
    Err("the request was cut short".into())
}

fn trust(s: &mut Story, site: &SecureSite) {
    s.write("roots.pem", &site.certificate);
    let roots = s.path("roots.pem");
    s.set("SSL_CERT_FILE", roots);
}

fn probing(host: &str) -> Story {
    story([poll(json!({"mode": "for_url", "url": format!("https://{host}")})), says("Done")])
}

fn asking(host: &str) -> Story {
    let mut s = story_on(Wire::Chat, []);
    s.set("OPENAI_BASE_URL", format!("https://{host}/v1"));
    s
}

#[test]
fn requests_and_probes_use_the_systems_certificates_and_proxy() {
    let site = SecureSite::start();
    let near = &*site.address.to_string();
    let (proxy, socks) = (format!("http://{near}"), format!("socks5h://{near}"));
    for (host, variables, route) in [
        (near, &[("HTTPS_PROXY", &*proxy)][..], Route::Direct),
        (FAR, &[("HTTPS_PROXY", &*proxy), ("ALL_PROXY", &*socks)], Route::Tunnel),
        (FAR, &[("ALL_PROXY", &*socks), ("NO_PROXY", "other.invalid")], Route::Socks),
    ] {
        let (mut request, mut probe) = (asking(host), probing(host));
        for s in [&mut request, &mut probe] {
            trust(s, &site);
            variables.iter().for_each(|(name, value)| s.set(name, value));
        }
        assert_eq!(request.task(&[]).exits(0).stdout, "Secure\n");
        probe.task(&["--yes"]).exits(0);
        probe.assert_woke("for_url", "matched");
        assert_eq!(site.routes().iter().collect::<Vec<_>>(), [&route; 2], "{variables:?}");
    }
}

#[test]
fn a_server_with_an_unknown_certificate_is_sent_nothing() {
    let (site, other) = (SecureSite::start(), SecureSite::start());
    let host = site.address.to_string();
    let (mut request, mut probe) = (asking(&host), probing(&host));
    trust(&mut request, &other);
    trust(&mut probe, &other);

    assert_has(&request.task(&[]).exits(1).stderr, "certificate");
    probe.park(&["--yes"]);
    (0..5).for_each(|_| drop(probe.probe()));
    probe.assert_woke("for_url", "error");
    assert_has(&probe.last_result(), "probes: 5");
    assert_has(&probe.last_result(), "certificate");
    assert_eq!(site.routes(), []);
}
