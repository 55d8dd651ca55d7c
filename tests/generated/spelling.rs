//! Spells turns in each format, as its SDK or API documents it.

use base64::prelude::{BASE64_STANDARD, Engine};
use secateur::Format;
use serde_json::{Value as Json, json};

use crate::conversation::{Call, Content, Outcome, Reply, Said, Turn};

/// What every image's data, and every signature, opens with.
pub const IMAGE_OPENING: &str = "iVBORw0KGgo";
pub const SIGNATURE: &str = "c2lnbmVk";
const PNG: &str = "image/png";

/// The messages of `turns[index]`. opencode's reply also holds the results that follow it.
pub fn spell(format: Format, turns: &[Turn], index: usize) -> Vec<Json> {
    let Turn { said, time, .. } = &turns[index];
    match said {
        Said::System(text) => vec![system(format, text)],
        Said::Update { sets_effort } => vec![update(format, *sets_effort)],
        Said::User(content) => vec![user(format, content)],
        Said::Reply(own) if format == Format::OpenCode => vec![opencode_reply(own, *time, turns.get(index + 1))],
        Said::Reply(own) => reply(format, own),
        Said::Results(outcomes, steer) => results(format, outcomes, steer.as_deref()),
    }
}

/// The header of a PNG of 280 by 280 pixels.
fn png(serial: u32) -> String {
    let size = 280_u32.to_be_bytes();
    BASE64_STANDARD
        .encode([b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &size[..], &size, &serial.to_be_bytes(), &[1; 2000]].concat())
}

fn text_block(format: Format, text: &str) -> Json {
    match format {
        Format::Gemini | Format::BedrockConverse => json!({ "text": text }),
        Format::OpenAiResponses | Format::OpenAiAgents => json!({ "type": "input_text", "text": text }),
        _ => json!({ "type": "text", "text": text }),
    }
}

fn image_block(format: Format, serial: u32) -> Json {
    let data = png(serial);
    let url = format!("data:{PNG};base64,{data}");
    match format {
        Format::Pi => json!({ "type": "image", "data": data, "mimeType": PNG }),
        Format::AiSdk => json!({ "type": "file", "data": data, "mediaType": PNG }),
        Format::Anthropic => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": PNG, "data": data } })
        }
        Format::OpenAiResponses => json!({ "type": "input_image", "image_url": url }),
        Format::OpenAiAgents => json!({ "type": "input_image", "image": url }),
        Format::Gemini => json!({ "inlineData": { "mimeType": PNG, "data": data } }),
        Format::BedrockConverse => json!({ "image": { "format": "png", "source": { "bytes": data } } }),
        Format::OpenCode => json!({ "type": "file", "mime": PNG, "url": url }),
        Format::OpenCode2 => json!({ "type": "media", "media": { "mediaType": PNG, "source": { "data": data } } }),
        _ => json!({ "type": "image_url", "image_url": { "url": url } }),
    }
}

fn blocks(format: Format, Content { text, images }: &Content) -> Vec<Json> {
    [text_block(format, text)].into_iter().chain(images.iter().map(|&image| image_block(format, image))).collect()
}

fn message(format: Format, role: &str, blocks: Vec<Json>) -> Json {
    match format {
        Format::Gemini => json!({ "role": role.replace("assistant", "model"), "parts": blocks }),
        Format::LangChain => {
            json!({ "type": role.replace("user", "human").replace("assistant", "ai"), "content": blocks })
        }
        Format::OpenCode => json!({ "info": { "role": role }, "parts": blocks }),
        Format::Items => json!({ "role": role, "type": "message", "content": blocks[0]["text"] }),
        Format::OpenCode2 => json!({ "role": role, "content": blocks, "stored": {} }),
        _ => json!({ "role": role, "content": blocks }),
    }
}

fn system(format: Format, text: &str) -> Json {
    message(format, "system", vec![text_block(format, text)])
}

pub fn user(format: Format, content: &Content) -> Json {
    message(format, "user", blocks(format, content))
}

fn update(format: Format, sets_effort: bool) -> Json {
    let (key, option, value) = if sets_effort {
        ("reasoning", "reasoningEffortUpdate", json!({ "effort": "high" }))
    } else {
        ("text", "textFormatUpdate", json!({ "format": { "type": "text" } }))
    };
    let item = json!({ "type": "configuration_update", key: value });
    match format {
        Format::AiSdk => {
            json!({ "role": "system", "content": "", "providerOptions": { "openai": { option: "high" } } })
        }
        Format::OpenAiAgents => json!({ "type": "unknown", "providerData": item }),
        Format::LangChain => message(format, "system", vec![item]),
        _ => item,
    }
}

fn thinking_block(format: Format, text: &str) -> Json {
    let options = json!({ "anthropic": { "signature": SIGNATURE } });
    let summary = [json!({ "type": "summary_text", "text": text })];
    match format {
        Format::Pi => json!({ "type": "thinking", "thinking": text, "thinkingSignature": SIGNATURE }),
        Format::AiSdk => json!({ "type": "reasoning", "text": text, "providerOptions": options }),
        Format::OpenCode => json!({ "type": "reasoning", "text": text, "metadata": options }),
        Format::OpenCode2 => json!({ "type": "reasoning", "text": text, "providerMetadata": options }),
        Format::Gemini => json!({ "text": text, "thought": true }),
        Format::OpenAiResponses => json!({ "type": "reasoning", "id": "rs_1", "summary": summary }),
        Format::OpenAiAgents => json!({ "type": "reasoning", "id": "rs_1", "content": summary }),
        Format::BedrockConverse => {
            json!({ "reasoningContent": { "reasoningText": { "text": text, "signature": SIGNATURE } } })
        }
        _ => json!({ "type": "thinking", "thinking": text, "signature": SIGNATURE }),
    }
}

fn call_block(format: Format, Call { id, name, arguments, program }: &Call) -> Json {
    let text = arguments.to_string();
    let caller = |key: &str| program.as_ref().map(|program| json!({ "type": "program", key: program }));
    match format {
        Format::Pi => json!({ "type": "toolCall", "id": id, "name": name, "arguments": arguments }),
        Format::AiSdk => {
            let options = json!({ "anthropic": { "caller": caller("toolId") } });
            json!({ "type": "tool-call", "toolCallId": id, "toolName": name, "input": arguments, "providerOptions": options })
        }
        Format::OpenAiChat => json!({ "id": id, "type": "function", "function": { "name": name, "arguments": text } }),
        Format::OpenAiResponses => {
            json!({ "type": "function_call", "call_id": id, "name": name, "arguments": text, "caller": caller("caller_id") })
        }
        Format::OpenAiAgents => {
            json!({ "type": "function_call", "callId": id, "name": name, "arguments": text, "caller": caller("callerId") })
        }
        Format::OpenCode2 => json!({ "type": "tool-call", "id": id, "name": name, "input": arguments }),
        Format::Gemini => json!({ "functionCall": { "id": id, "name": name, "args": arguments } }),
        Format::Items => json!({ "role": "assistant", "type": "tool_call", "name": name, "content": text }),
        Format::BedrockConverse => json!({ "toolUse": { "toolUseId": id, "name": name, "input": arguments } }),
        _ => json!({ "type": "tool_use", "id": id, "name": name, "input": arguments, "caller": caller("tool_id") }),
    }
}

/// A program's start, and its end.
fn program_blocks(format: Format, id: &str) -> [Json; 2] {
    match format {
        Format::AiSdk => [
            json!({ "type": "tool-call", "toolCallId": id, "toolName": "code", "input": {} }),
            json!({ "type": "tool-result", "toolCallId": id, "toolName": "code", "output": { "type": "json", "value": 1 } }),
        ],
        Format::OpenAiResponses => [
            json!({ "type": "program", "call_id": id, "code": "loop()" }),
            json!({ "type": "program_output", "call_id": id, "result": "ok" }),
        ],
        Format::OpenAiAgents => [
            json!({ "type": "program", "callId": id, "code": "loop()" }),
            json!({ "type": "program_output", "callId": id, "output": "ok" }),
        ],
        _ => [
            json!({ "type": "server_tool_use", "id": id, "name": "code_execution", "input": {} }),
            json!({ "type": "code_execution_tool_result", "tool_use_id": id, "content": "ok" }),
        ],
    }
}

fn reply(format: Format, reply: &Reply) -> Vec<Json> {
    let has_items = matches!(format, Format::OpenAiResponses | Format::OpenAiAgents | Format::Items);
    let calls: Vec<Json> = reply.calls.iter().map(|call| call_block(format, call)).collect();
    let compaction = match format {
        Format::AiSdk => {
            json!({ "type": "text", "text": "So far.", "providerOptions": { "anthropic": { "type": "compaction" } } })
        }
        _ => json!({ "type": "compaction", "content": "So far." }),
    };
    let text = reply.text.as_ref().map(|text| text_block(format, text));
    let parts = [
        reply.compaction.then_some(compaction),
        reply.ends_program.as_ref().map(|id| program_blocks(format, id)[1].clone()),
        reply.thinking.as_ref().map(|text| thinking_block(format, text)),
        text.map(|block| if has_items { message(format, "assistant", vec![block]) } else { block }),
        reply.starts_program.as_ref().map(|id| program_blocks(format, id)[0].clone()),
    ];
    let parts: Vec<Json> = parts.into_iter().flatten().chain(calls.clone()).collect();
    if has_items {
        return parts;
    }
    let mut whole = message(format, "assistant", parts);
    match format {
        Format::OpenAiChat => {
            let calls = Some(calls).filter(|calls| !calls.is_empty());
            whole = json!({ "role": "assistant", "content": reply.text, "reasoning_content": reply.thinking, "tool_calls": calls });
        }
        Format::Pi => {
            whole["usage"] = json!({ "input": reply.usage });
            whole["stopReason"] = json!(if reply.failed { "error" } else { "stop" });
        }
        Format::OpenCode2 => whole["stored"]["tokens"] = json!({ "input": reply.usage }),
        Format::LangChain => whole["usage_metadata"] = json!({ "input_tokens": reply.usage }),
        _ => {}
    }
    vec![whole]
}

fn opencode_reply(reply: &Reply, time: f64, next: Option<&Turn>) -> Json {
    let format = Format::OpenCode;
    let mut parts = vec![json!({ "type": "step-start" })];
    parts.extend(reply.thinking.as_ref().map(|text| thinking_block(format, text)));
    parts.extend(reply.text.as_ref().map(|text| text_block(format, text)));
    if let Some(Turn { said: Said::Results(outcomes, _), time, .. }) = next {
        for Outcome { call, content, failed, .. } in outcomes {
            let (status, key) = if *failed { ("error", "error") } else { ("completed", "output") };
            let files = &blocks(format, content)[1..];
            let state = json!({ "status": status, "input": call.arguments, key: content.text, "attachments": files, "time": { "end": time } });
            parts.push(json!({ "type": "tool", "tool": call.name, "callID": call.id, "state": state }));
        }
    }
    let error = reply.failed.then(|| json!({ "name": "APIError" }));
    let info =
        json!({ "role": "assistant", "time": { "created": time }, "tokens": { "input": reply.usage }, "error": error });
    json!({ "info": info, "parts": parts })
}

fn result_block(format: Format, Outcome { call, content, failed, is_running }: &Outcome) -> Json {
    let (Call { id, name, .. }, text, blocks) = (call, &content.text, blocks(format, content));
    let (running, status) = (is_running.then_some("running"), if *failed { "error" } else { "success" });
    match format {
        Format::Pi => {
            json!({ "role": "toolResult", "toolCallId": id, "toolName": name, "content": blocks, "isError": failed })
        }
        Format::AiSdk => {
            let plain = json!({ "type": if *failed { "error-text" } else { "text" }, "value": text });
            let output = if blocks.len() > 1 { json!({ "type": "content", "value": blocks }) } else { plain };
            let options = json!({ "anthropic": { "status": running } });
            json!({ "type": "tool-result", "toolCallId": id, "toolName": name, "output": output, "providerOptions": options })
        }
        Format::OpenCode2 => {
            let files = content.images.iter().map(
                |&image| json!({ "type": "file", "mime": PNG, "uri": format!("data:{PNG};base64,{}", png(image)) }),
            );
            let value: Vec<_> = [text_block(format, text)].into_iter().chain(files).collect();
            let result = if *failed {
                json!({ "type": "error", "value": text })
            } else {
                json!({ "type": "content", "value": value })
            };
            message(format, "tool", vec![json!({ "type": "tool-result", "id": id, "name": name, "result": result })])
        }
        Format::OpenAiChat => json!({ "role": "tool", "tool_call_id": id, "content": text }),
        Format::OpenAiResponses => json!({ "type": "function_call_output", "call_id": id, "output": blocks }),
        Format::OpenAiAgents => json!({ "type": "function_call_result", "callId": id, "name": name, "output": blocks }),
        Format::Gemini => {
            let response = json!({ if *failed { "error" } else { "output" }: text });
            json!({ "functionResponse": { "id": id, "name": name, "response": response, "parts": blocks[1..] } })
        }
        Format::LangChain => {
            json!({ "type": "tool", "tool_call_id": id, "name": name, "content": blocks, "status": status })
        }
        Format::Items => json!({ "role": "tool", "type": "tool_result", "content": text }),
        Format::BedrockConverse => json!({ "toolResult": { "toolUseId": id, "content": blocks, "status": status } }),
        _ => {
            json!({ "type": "tool_result", "tool_use_id": id, "content": blocks, "is_error": failed, "status": running })
        }
    }
}

fn results(format: Format, outcomes: &[Outcome], steer: Option<&str>) -> Vec<Json> {
    let results: Vec<Json> = outcomes.iter().map(|outcome| result_block(format, outcome)).collect();
    let steer = Vec::from_iter(steer.map(|text| text_block(format, text)));
    let mut messages = match format {
        Format::Anthropic | Format::Gemini | Format::BedrockConverse => {
            return vec![message(format, "user", [results, steer].concat())];
        }
        Format::AiSdk => vec![message(format, "tool", results)],
        Format::OpenCode => Vec::new(),
        _ => results,
    };
    messages.extend((!steer.is_empty()).then(|| message(format, "user", steer)));
    messages
}
