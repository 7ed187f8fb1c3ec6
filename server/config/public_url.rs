//! The URL at which other devices reach this server.

use serde::Deserialize;
use url::{Host, Url};

/// The config's `public_url`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(Url);

/// Whether traffic to `url` is encrypted, or stays on the sender's machine.
pub fn is_https_or_loopback(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).map_err(|_| "it must be an address such as https://grid.example.com")?;
        if !is_https_or_loopback(&url) {
            return Err("it must start with https://, or with http://localhost for an SSH tunnel");
        }
        let public_url = Self(url);
        let is_origin_only = public_url.0.as_str() == format!("{}/", public_url.origin());
        is_origin_only.then_some(public_url).ok_or("it must have no path, query or user name")
    }
}

impl PublicUrl {
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// Whether `host`, the value of a `Host` header, names this URL. nginx's `$host` omits the port.
    pub fn has_host(&self, host: &str) -> bool {
        let (name, port) = (self.0.host_str().unwrap_or_default(), self.0.port_or_known_default());
        let matches_host = |spelling: &str| host.eq_ignore_ascii_case(spelling);
        matches_host(name) || port.is_some_and(|port| matches_host(&format!("{name}:{port}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_host_and_port_match() {
        let public_url = PublicUrl::try_from("https://Grid.example.com:443/".to_owned()).unwrap();
        assert_eq!(public_url.origin(), "https://grid.example.com");
        assert!(public_url.has_host("grid.example.com") && public_url.has_host("GRID.example.com:443"));
        for other in ["grid.example.com:80", "example.com", "a.grid.example.com", "a@grid.example.com", ""] {
            assert!(!public_url.has_host(other), "{other}");
        }
    }
}
