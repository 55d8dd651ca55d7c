//! Gemini's `Content`.

mod rules;

use super::content::{self, first_of};
use super::detect::Clue;
use super::validate::Check;
use super::{Dialect, Read};
use crate::transcript::{Media, Message, Part, Role, Signature, Slot, Tool};
use crate::value::object;
use crate::value::{KeyList, Path, Value};

pub struct Gemini;

/// The REST API takes both spellings.
const RESPONSE_KEYS: [&str; 2] = ["functionResponse", "function_response"];

impl Dialect for Gemini {
    fn keys(&self) -> KeyList {
        KeyList {
            structure: &[
                "parts",
                "thought",
                "thoughtSignature",
                "thought_signature",
                "functionCall",
                "function_call",
                "functionResponse",
                "function_response",
                "inlineData",
                "inline_data",
                "fileData",
                "file_data",
                "fileUri",
                "file_uri",
                "mimeType",
                "mime_type",
                "executableCode",
                "code",
                "codeExecutionResult",
            ],
            data: &["args", "response", "output"],
        }
    }

    fn clue(&self, message: &Value) -> Option<Clue> {
        (message.get("parts").is_array() && !message.has("content")).then_some(Clue::Structure)
    }

    fn read(&self, message: &Value) -> Read<Message> {
        let role = match message.str("role") {
            _ if !message.has("parts") => return Ok(Message::unknown(message)),
            "" | "user" => Role::User,
            "model" => Role::Model,
            "function" | "tool" => Role::Tool,
            "system" => Role::System,
            _ => return Ok(Message::unknown(message)),
        };
        let signed = |value: &Value, path: &Path| Some(part(value, path)?.signed(signature_of(value)));
        Ok(Message::new(role, content::parts(message.get("parts"), Path::to("parts"), &signed)?))
    }

    fn user_message(&self, text: &str, _: &Value) -> Value {
        object! { "role": "user", "parts": vec![text_part(text)] }
    }

    fn check(&self, check: &mut Check) {
        rules::check(check);
    }

    fn tool(&self, name: &str, description: &str, schema: Value) -> Value {
        object! { "name": name, "description": description, "parametersJsonSchema": schema }
    }
}

pub fn signature_of(part: &Value) -> &Value {
    first_of(part, &["thoughtSignature", "thought_signature"])
}

fn text_part(text: &str) -> Value {
    object! { "text": text }
}

fn part(part: &Value, path: &Path) -> Option<Part> {
    let call = first_of(part, &["functionCall", "function_call"]);
    if call.is_object() {
        Some(Part::call(Tool::new(call.get("id"), call.get("name")), call.get("args")))
    } else if let Some(key) = RESPONSE_KEYS.into_iter().find(|key| part.get(key).is_object()) {
        Some(response(part.get(key), &path.key(key)))
    } else if let Some(media) = media(part) {
        Some(Part::attachment(media, Slot::Swap(path.clone(), text_part)))
    } else if part.get("thought").is_true() {
        Some(Part::reasoning(part.get("text"), &Value::Null, Signature::None))
    } else if part.has("executableCode") || part.has("codeExecutionResult") {
        let ran = first_of(part, &["executableCode", "codeExecutionResult"]);
        Some(content::document(first_of(ran, &["code", "output"]), Slot::Fixed))
    } else {
        content::text(part, path).or_else(|| (!signature_of(part).is_null()).then(Part::filler))
    }
}

fn media(part: &Value) -> Option<Media> {
    let blob = first_of(part, &["inlineData", "inline_data", "fileData", "file_data"]);
    let mime_type = first_of(blob, &["mimeType", "mime_type"]).as_str().unwrap_or("");
    blob.is_object().then(|| Media::new(first_of(blob, &["data", "fileUri", "file_uri"]), mime_type, false))
}

fn response(answer: &Value, path: &Path) -> Part {
    let (response, at) = (answer.get("response"), path.key("response"));
    let failed = response.has("error");
    // A response must be an object, so a plain result comes wrapped in one field.
    let wrapper = ["output", "result", "content", "error"].into_iter().find(|key| response.has(key));
    let text = match wrapper.filter(|_| response.entries().len() == 1) {
        Some(key) => Part::text(response.get(key), Slot::String(at.key(key))),
        None if failed => Part::text(response, Slot::Swap(at, |text| object! { "error": text })),
        None => Part::text(response, Slot::Swap(at, |text| object! { "output": text })),
    };
    let attached = |part: &Value, path: &Path| Some(Part::attachment(media(part)?, Slot::Removable(path.clone())));
    let mut blocks = content::parts(answer.get("parts"), path.key("parts"), &attached).unwrap_or_default();
    blocks.insert(0, text);
    Part::result(Tool::new(answer.get("id"), answer.get("name")).failed_if(failed), blocks)
}
