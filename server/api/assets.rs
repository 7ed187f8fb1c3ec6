//! The web app, as `build.rs` built it.

use axum::http::{HeaderMap, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use rust_embed::Embed;

use crate::model::{ApiError, RequestError};

#[derive(Embed)]
#[folder = "$OUT_DIR/web/dist"]
struct Assets;

const INDEX_PATH: &str = "index.html";
/// Each content encoding with the extension of its precompressed files, in order of preference.
const ENCODINGS: [(&str, &str); 2] = [("br", "br"), ("gzip", "gz")];

/// Changes with any asset, since `index.html` refers to the others by content hash.
pub fn get_build_id() -> String {
    Assets::get(INDEX_PATH).map_or_default(|index| hex::encode(&index.metadata.sha256_hash()[..8]))
}

pub async fn serve_asset(uri: Uri, headers: HeaderMap) -> Result<Response, ApiError> {
    let path = match uri.path().trim_start_matches('/') {
        "" => INDEX_PATH,
        path => path,
    };
    let uncompressed = Assets::get(path).ok_or_else(|| ApiError::from(RequestError::UnknownPage))?;
    let accepted =
        headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let accepted_encodings =
        ENCODINGS.iter().filter(|(encoding, _)| accepted.split(',').any(|item| item.trim() == *encoding));
    let compressed = accepted_encodings
        .filter_map(|(encoding, suffix)| Some((*encoding, Assets::get(&format!("{path}.{suffix}"))?)))
        .next();
    let cache_control =
        if path.starts_with("assets/") { "public, max-age=31536000, immutable" } else { "no-cache" };
    let content_headers = [
        (header::CONTENT_TYPE, uncompressed.metadata.mimetype()),
        (header::CACHE_CONTROL, cache_control),
        (header::VARY, "accept-encoding"),
    ];
    let encoding_header =
        AppendHeaders(compressed.as_ref().map(|(encoding, _)| (header::CONTENT_ENCODING, *encoding)));
    Ok((
        content_headers,
        encoding_header,
        compressed.map_or(uncompressed.data.clone(), |(_, file)| file.data),
    )
        .into_response())
}
