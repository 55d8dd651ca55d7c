//! Images and files, which are weighed by their dimensions and never as prose.

use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;

use super::Size;
use crate::text::one_line;
use crate::value::{Text, Value};

/// Anthropic's rule for its newest models, the dearest of the large providers: one token for each patch.
const PATCH_PIXELS: f64 = 28.0;
const LONGEST_SIDE: f64 = 2576.0;
const MOST_TOKENS: usize = 4784;
const UNMEASURED_TOKENS: usize = 1568;
/// A page of a PDF is about 100 kB of base64 and 2,000 tokens. It is a rough figure, so it is capped.
const FILE_BYTES_PER_TOKEN: usize = 50;
const MOST_FILE_TOKENS: usize = 30_000;
const NAME_BYTES: usize = 120;

#[derive(Debug, Clone)]
pub struct Media {
    pub mime_type: Text,
    /// Base64 when `is_inline`; otherwise a URL or a provider's file id.
    pub source: Text,
    pub is_inline: bool,
    pub is_image: bool,
    pub dimensions: Option<(usize, usize)>,
    /// The file's name or title, or empty. It is no part of a recall id.
    pub name: Text,
    /// The tokens of a file of text, which the model gets decoded.
    pub text_tokens: Option<usize>,
}

impl Media {
    /// `source` is base64, bytes, a data URL or any other URL.
    pub fn new(source: &Value, mime_type: &str, is_image: bool) -> Self {
        let (mime_type, source, is_inline) = match source {
            Value::Bytes(bytes) => (mime_type, BASE64_STANDARD.encode(bytes).as_str().into(), true),
            Value::String(text) => match text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")) {
                Some((mime_type, data)) => (mime_type, data.into(), true),
                None => (mime_type, text.clone(), !text.bytes().take(16).any(|byte| byte == b':')),
            },
            other => (mime_type, other.without_rest().to_rounded_json().as_str().into(), false),
        };
        let is_image = is_image || mime_type.starts_with("image");
        let header = if is_image && is_inline { header_of(&source) } else { None };
        let (mime_type, dimensions) =
            header.map_or((mime_type, None), |(sniffed, dimensions)| (sniffed, Some(dimensions)));
        let text_tokens = (is_inline && !is_image && is_text(mime_type)).then(|| tokens_of_text(&source));
        Self {
            mime_type: mime_type.into(),
            source,
            is_inline,
            is_image,
            dimensions,
            name: Text::default(),
            text_tokens,
        }
    }

    /// Base64, bytes or a data URL that nothing else describes. Its header tells whether it is an image.
    pub fn unlabelled(source: &Value) -> Self {
        let file = Self::new(source, "", false);
        if file.is_image || header_of(&file.source).is_none() { file } else { Self::new(source, "", true) }
    }

    /// Something that the provider holds under an id.
    pub fn reference(id: &str, is_image: bool) -> Self {
        Self {
            mime_type: Text::default(),
            source: id.into(),
            is_inline: false,
            is_image,
            dimensions: None,
            name: Text::default(),
            text_tokens: None,
        }
    }

    pub fn size(&self) -> Size {
        let tokens = match self.dimensions {
            Some((width, height)) => {
                let scale = (LONGEST_SIDE / width.max(height).max(1) as f64).min(1.0);
                let patches = |pixels: usize| (pixels as f64 * scale / PATCH_PIXELS).ceil() as usize;
                (patches(width) * patches(height)).min(MOST_TOKENS)
            }
            None if self.is_image => UNMEASURED_TOKENS,
            None => self
                .text_tokens
                .unwrap_or((self.source.len() / FILE_BYTES_PER_TOKEN).clamp(UNMEASURED_TOKENS, MOST_FILE_TOKENS)),
        };
        Size { tokens, bytes: self.source.len() + 100, images: self.is_image.into() }
    }

    pub fn describe(&self) -> String {
        let kind = match self.dimensions {
            Some((width, height)) => format!("image {width}x{height}"),
            None => if self.is_image { "image" } else { "file" }.into(),
        };
        // A name is someone else's text, and stands inside our markers, which brackets would close.
        let name = one_line(&self.name, NAME_BYTES).replace('[', "(").replace(']', ")");
        if name.is_empty() { kind } else { format!("{kind} {name}") }
    }
}

fn is_text(mime_type: &str) -> bool {
    let essence = mime_type.split(';').next().unwrap_or("");
    let subtype = essence.rsplit(['/', '+', '-']).next().unwrap_or("");
    essence.starts_with("text") || matches!(subtype, "json" | "xml" | "yaml" | "javascript" | "typescript" | "python")
}

/// Some callers give the text itself where base64 belongs.
fn tokens_of_text(source: &str) -> usize {
    match BASE64_STANDARD.decode(source) {
        Ok(bytes) => crate::tokens::count_recurring(&String::from_utf8_lossy(&bytes)),
        Err(_) => crate::tokens::count_recurring(source),
    }
}

/// Decodes only the header. A JPEG's can stand behind a thumbnail, so a second try reads further.
fn header_of(base64: &str) -> Option<(&'static str, (usize, usize))> {
    [64, 400_000].into_iter().find_map(|length| {
        let header = BASE64_STANDARD.decode(&base64.as_bytes()[..base64.len().min(length) / 4 * 4]).ok()?;
        let size = imagesize::blob_size(&header).ok()?;
        let mime_type = match imagesize::image_type(&header).ok()? {
            ImageType::Gif => "image/gif",
            ImageType::Jpeg => "image/jpeg",
            ImageType::Webp => "image/webp",
            _ => "image/png",
        };
        Some((mime_type, (size.width, size.height)))
    })
}
