//! The AI SDK's stored `UIMessage[]`. One assistant message holds all the steps of a run, so it becomes a reply and
//! its results for each step, as `convertToModelMessages` has it.
//! The file does not hold the tools, so no `toModelOutput` is applied.

use std::rc::Rc;

use super::other_logs::unknown_log;
use super::session::{RecordedMessage, Session, Source};
use crate::error::Result;
use crate::transcript::time_in_ms;
use crate::value::{Value, object};

/// How the types begin of the parts that are only for display.
const DISPLAY_ONLY: [&str; 2] = ["data-", "source"];
const DENIED: &str = "Tool call execution denied.";

/// Turns the session's entries into the messages that the model was sent.
pub fn convert(session: &mut Session) -> Result<()> {
    let stored = std::mem::take(&mut session.entries);
    let last_ask = stored.iter().rposition(|entry| entry.message.str("role") == "user").unwrap_or(0);
    let mut converter = Converter::default();
    for (index, entry) in stored.into_iter().enumerate() {
        converter.add(entry, index < last_ask);
    }
    let Converter { entries, known_parts, unknown_parts, .. } = converter;
    // Other programs store a role and typed parts too.
    if unknown_parts * 2 >= known_parts {
        return Err(unknown_log());
    }
    if unknown_parts > 0 {
        session.warnings.push(format!("parts of an unknown type, skipped: {unknown_parts}"));
    }
    (session.source, session.entries) = (Source::UiMessages, entries);
    Ok(())
}

#[derive(Default)]
struct Converter {
    entries: Vec<RecordedMessage>,
    /// The line, time and model of the stored message that is being converted.
    stored: RecordedMessage,
    /// The content of the step that is being converted: the model's own, and the tools'.
    reply: Vec<Value>,
    results: Vec<Value>,
    known_parts: usize,
    unknown_parts: usize,
}

impl Converter {
    fn add(&mut self, mut entry: RecordedMessage, is_before_last_ask: bool) {
        let message = std::mem::take(&mut entry.message);
        // The SDK has no fields for these, and its docs put them in `metadata`.
        let metadata = message.get("metadata");
        let times = [message.get("createdAt"), metadata.first_of(&["createdAt", "timestamp"])];
        entry.time = times.into_iter().find_map(time_in_ms).or(entry.time);
        entry.model = metadata.first_of(&["model", "modelId"]).as_str().map(Rc::from).or(entry.model);
        self.stored = entry;

        let parts = parts_of(&message);
        match message.str("role") {
            "assistant" => self.add_run(&parts, is_before_last_ask),
            "system" => {
                let text: String = parts.iter().map(|part| part.str("text")).collect();
                self.push("system", text.into());
            }
            "user" => self.add_ask(&parts),
            _ => self.entries.push(RecordedMessage { message, ..self.stored.clone() }),
        }
    }

    fn add_ask(&mut self, parts: &[Value]) {
        let content: Vec<Value> = parts.iter().filter_map(|part| self.content_of(part)).collect();
        self.push("user", content.into());
    }

    fn add_run(&mut self, parts: &[Value], is_before_last_ask: bool) {
        // Apps differ in whether a reply's time is its start or its end, so it does not date the steps.
        let time = self.stored.time.take().or(self.entries.last().and_then(|ask| ask.time));
        // It still tells a copy of this run from another run that reads the same.
        self.stored.reply_id = time.map(|time| (time as u64).to_string().into());
        for part in parts {
            self.read_time_sent(part);
            match part.str("type") {
                "step-start" => self.end_step(),
                "steering-message" => {
                    self.end_step();
                    self.add_ask(part.get("parts").elements());
                }
                // A later ask withdraws a question that the user never answered.
                _ if is_before_last_ask && part.str("state") == "approval-requested" => {}
                "tool-invocation" => self.add_tool(&from_version_4(part.get("toolInvocation"))),
                kind if kind == "dynamic-tool" || kind.starts_with("tool-") => self.add_tool(part),
                _ => {
                    let content = self.content_of(part);
                    self.reply.extend(content);
                }
            }
        }
        self.end_step();
    }

    /// Our middleware can stamp a reply with the time of its request. A request is dated by the message that ends it.
    fn read_time_sent(&mut self, part: &Value) {
        let stamp = part.first_of(&["providerMetadata", "callProviderMetadata"]).get("secateur").get("sentAt");
        if let (Some(time), Some(last)) = (time_in_ms(stamp), self.entries.last_mut()) {
            last.time = Some(time);
        }
    }

    /// What the model is sent for a part that is not a tool's.
    fn content_of(&mut self, part: &Value) -> Option<Value> {
        let kind = part.str("type");
        let content = match kind {
            "text" | "reasoning" => object! { "type": kind, "text": part.first_of(&["text", "reasoning"]).clone() },
            "file" | "reasoning-file" => object! {
                "type": kind,
                "mediaType": part.first_of(&["mediaType", "mimeType"]).clone(),
                "filename": part.get("filename").clone(),
                "data": part.first_of(&["url", "data"]).clone(),
            },
            "custom" => object! { "type": kind, "kind": part.get("kind").clone() },
            _ => {
                self.unknown_parts += usize::from(!DISPLAY_ONLY.iter().any(|start| kind.starts_with(start)));
                return None;
            }
        };
        self.known_parts += 1;
        Some(content.with("providerOptions", part.get("providerMetadata").clone()))
    }

    fn add_tool(&mut self, part: &Value) {
        // A tool's part always has a state. One without is of another program's making.
        if !part.has("state") {
            self.unknown_parts += 1;
            return;
        }
        self.known_parts += 1;
        if part.str("state") == "input-streaming" {
            return;
        }
        let name = match part.str("type").strip_prefix("tool-") {
            Some(name) => name,
            None => part.str("toolName"),
        };
        let of_tool =
            |kind: &str| object! { "type": kind, "toolCallId": part.get("toolCallId").clone(), "toolName": name };
        let is_hosted = part.get("providerExecuted").is_true();
        let call = of_tool("tool-call").with("input", part.first_of(&["input", "rawInput"]).clone());
        let call = call.with("providerOptions", part.get("callProviderMetadata").clone());
        self.reply.push(call.with("providerExecuted", is_hosted));

        let approval = part.get("approval");
        let of_approval = |kind: &str| object! { "type": kind, "approvalId": approval.get("id").clone() };
        if approval.is_object() {
            self.reply.push(of_approval("tool-approval-request").with("toolCallId", part.get("toolCallId").clone()));
        }
        if approval.has("approved") {
            self.results.push(of_approval("tool-approval-response").with("approved", approval.get("approved").clone()));
        }
        if let Some(output) = output_of(part, is_hosted) {
            let holder = if is_hosted { &mut self.reply } else { &mut self.results };
            holder.push(of_tool("tool-result").with("output", output));
        }
    }

    fn end_step(&mut self) {
        for (role, content) in
            [("assistant", std::mem::take(&mut self.reply)), ("tool", std::mem::take(&mut self.results))]
        {
            if !content.is_empty() {
                self.push(role, content.into());
            }
        }
    }

    fn push(&mut self, role: &str, content: Value) {
        let message = object! { "role": role, "content": content };
        let model = self.stored.model.clone().filter(|_| role == "assistant");
        self.entries.push(RecordedMessage { message, model, ..self.stored.clone() });
    }
}

/// `None` for a call that has no result yet.
fn output_of(part: &Value, is_hosted: bool) -> Option<Value> {
    let approval = part.get("approval");
    let (kind, value) = match part.str("state") {
        "output-available" if part.get("output").as_str().is_some() => ("text", part.get("output").clone()),
        "output-available" => ("json", part.get("output").clone()),
        "output-error" => (if is_hosted { "error-json" } else { "error-text" }, part.get("errorText").clone()),
        "output-denied" if !is_hosted => ("error-text", approval.get("reason").as_str().unwrap_or(DENIED).into()),
        "approval-responded" if !approval.get("approved").is_true() => {
            return Some(object! { "type": "execution-denied", "reason": approval.get("reason").clone() });
        }
        _ => return None,
    };
    Some(object! { "type": kind, "value": value })
}

/// Early in AI SDK 4 a message had no parts, but a text and a list of calls that were numbered by step.
fn parts_of(message: &Value) -> Vec<Value> {
    if !message.get("parts").elements().is_empty() {
        return message.get("parts").elements().to_vec();
    }
    let step_start = object! { "type": "step-start" };
    let mut parts = Vec::new();
    for step in message.get("toolInvocations").elements().chunk_by(|one, other| one.get("step") == other.get("step")) {
        parts.extend(step.iter().map(|call| object! { "type": "tool-invocation", "toolInvocation": call.clone() }));
        parts.push(step_start.clone());
    }
    if !message.str("content").is_empty() {
        parts.push(object! { "type": "text", "text": message.get("content").clone() });
    }
    parts
}

fn from_version_4(invocation: &Value) -> Value {
    let state = match invocation.str("state") {
        "result" => "output-available",
        "partial-call" => "input-streaming",
        _ => "input-available",
    };
    let field = |name| invocation.get(name).clone();
    object! {
        "state": state, "toolCallId": field("toolCallId"), "toolName": field("toolName"),
        "input": field("args"), "output": field("result"),
    }
}
