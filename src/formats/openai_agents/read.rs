//! Reads one item of the Agents SDK. Each item is one message to us.

use crate::formats::openai_responses::{self as responses, input_text};
use crate::formats::{Read, chat_reasoning, content};
use crate::transcript::{Media, Message, Part, Role, Signature, Size, Slot, Tool};
use crate::value::{Path, Text, Value};

pub fn message(item: &Value) -> Read<Message> {
    let (role, mut parts) = match item.str("type") {
        "" | "message" => match content::role(item.str("role")) {
            Some(role) => (role, content::parts_in(item, "content", &|it, path| block(it, path, role))?),
            None => return Ok(Message::unknown(item)),
        },
        "reasoning" => (Role::Model, vec![reasoning(item)]),
        "compaction" => return responses::item(item),
        "hosted_tool_call" | "unknown" => return providers_item(item),
        "function_call" | "computer_call" | "shell_call" | "apply_patch_call" | "tool_search_call" | "program" => {
            (Role::Model, vec![responses::call(item, call_id(item))])
        }
        // The provider ran the program, so its output is a part of the reply, and it checks what comes back.
        "program_output" => {
            (Role::Model, vec![Part::result(answered_tool(item), vec![Part::text(item.get("output"), Slot::Fixed)])])
        }
        _ => match output(item) {
            Some(blocks) => (Role::Tool, vec![Part::result(answered_tool(item), blocks)]),
            None => return Ok(Message::unknown(item)),
        },
    };
    if let Some(first) = parts.first_mut().filter(|_| role == Role::Model) {
        first.size += reasoning_in_provider_data(item);
    }
    Ok(Message::new(role, parts))
}

/// On Chat Completions, the SDK keeps a reply's other fields in `providerData`, and sends them back.
fn reasoning_in_provider_data(item: &Value) -> Size {
    let of_blocks = item.get("content").elements().iter().map(|block| block.get("providerData"));
    // It has made an item of its own of a block's `reasoning`.
    let owners = of_blocks.filter(|data| data.str("reasoning").is_empty()).chain([item.get("providerData")]);
    owners.flat_map(|data| chat_reasoning::read(data, &Path::default())).map(|part| part.size).sum()
}

/// A tool search may have its id in the API's own spelling, or none.
fn call_id(item: &Value) -> &Value {
    let own = item.first_of(&["callId", "call_id"]);
    if own.is_null() { item.get("providerData").first_of(&["call_id", "callId"]) } else { own }
}

fn answered_tool(result: &Value) -> Tool {
    Tool::new(call_id(result), &Value::Null).failed_if(matches!(result.str("status"), "incomplete" | "failed"))
}

fn block(block: &Value, path: &Path, role: Role) -> Option<Part> {
    // No text of ours goes into a reply.
    let slot = if role == Role::Model { Slot::Fixed } else { Slot::Swap(path.clone(), input_text) };
    match block.str("type") {
        "input_text" | "output_text" | "text" => content::text(block, path),
        "refusal" => Some(Part::text(block.get("refusal"), Slot::Fixed)),
        _ => attachment(block, slot),
    }
}

fn attachment(block: &Value, slot: Slot) -> Option<Part> {
    let (source, is_image) = match block.str("type") {
        "input_image" | "image" => (block.get("image"), true),
        "input_file" | "file" => (block.get("file"), false),
        "audio" => (block.get("audio"), false),
        _ => return None,
    };
    // Sessions that older versions of the SDK stored have the source's fields on the block itself.
    let source = if source.is_null() { block } else { source };
    // The source is bare, or an object with the data, a URL or the provider's id.
    let data =
        if source.is_object() { source.first_of(&["data", "url", "imageUrl", "fileUrl", "fileData"]) } else { source };
    let media = if data.is_null() {
        Media::reference(source.first_of(&["id", "fileId"]).as_str()?, is_image)
    } else {
        Media::new(data, source.str("mediaType"), is_image)
    };
    let name = if block.has("filename") { block.get("filename") } else { source.get("filename") };
    Some(Part::attachment(media, slot).named(name))
}

fn reasoning(item: &Value) -> Part {
    let texts_in = |key| -> Vec<Text> {
        item.get(key).elements().iter().filter_map(|block| block.get("text").as_text().cloned()).collect()
    };
    // Where both are there, they hold the same text.
    let texts = Some(texts_in("content")).filter(|texts| !texts.is_empty()).unwrap_or_else(|| texts_in("rawContent"));
    let text = Value::from(Text::join(&texts, "\n"));

    let data = item.get("providerData");
    let claude = data.first_of(&["anthropic", "bedrock", "amazonBedrock"]);
    let signature = claude.first_of(&["signature", "redactedData", "redactedContent"]);
    if !signature.is_null() {
        return Part::reasoning(&text, signature, Signature::Removable);
    }
    let encrypted = data.first_of(&["encrypted_content", "encryptedContent"]);
    Part::reasoning(&text, if encrypted.is_null() { item.get("id") } else { encrypted }, Signature::Fixed)
}

/// The SDK has no type of its own for these, and keeps the API's item in `providerData`.
fn providers_item(item: &Value) -> Read<Message> {
    let data = item.get("providerData");
    let is_hosted = item.str("type") == "hosted_tool_call";
    let kind = match data.str("type") {
        "" if is_hosted => item.str("name"),
        kind => kind,
    };
    let is_call = is_hosted && !kind.starts_with("mcp_") && !kind.ends_with("_call");
    let kind = if is_call { format!("{kind}_call") } else { kind.to_owned() };
    let output_key = if kind == "image_generation_call" { "result" } else { "output" };

    let mut fields = vec![("type".into(), Value::from(kind))];
    fields.extend(data.entries().iter().filter(|(key, _)| &**key != "type").cloned());
    let mut api_item = Value::Object(fields);
    for (key, own_key) in [("id", "id"), ("arguments", "arguments"), (output_key, "output")] {
        if !api_item.has(key) && item.has(own_key) {
            api_item = api_item.with(key, item.get(own_key).clone());
        }
    }
    // The places that the other reader finds are not places in this item, so nothing that has one may come of it.
    let read = responses::item(&api_item).ok();
    let is_usable = |part: &Part| part.path.is_none() && !part.is_rewritable() && part.unread_tokens == 0;
    Ok(read.filter(|read| read.parts.iter().all(is_usable)).unwrap_or_else(|| Message::unknown(item)))
}

/// The blocks of a result, or `None` if the item is no result.
fn output(item: &Value) -> Option<Vec<Part>> {
    let (output, path) = (item.get("output"), Path::to("output"));
    match item.str("type") {
        "function_call_result" if output.is_object() => {
            let block = match output.str("type") {
                "text" => content::text(output, &path),
                _ => attachment(output, Slot::Swap(path, content::text_block)),
            };
            Some(vec![block.unwrap_or_else(|| Part::unknown(output))])
        }
        "function_call_result" => {
            let blocks = content::parts(output, path, &|it, path| block(it, path, Role::Tool));
            Some(blocks.unwrap_or_else(|_| vec![Part::text(output, Slot::Fixed)]))
        }
        "computer_call_result" => Some(vec![content::screenshot(output.get("data"), "")]),
        "shell_call_output" | "apply_patch_call_output" => Some(responses::built_in_output(item)),
        "tool_search_output" => Some(vec![Part::provision(item)]),
        _ => None,
    }
}
