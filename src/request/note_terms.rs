//! On what terms a request may be sent once more, to ask for a note. A note must never be able to do anything.
//!
//! No host runs the calls in a writer's answer, so the danger is in what the provider does by itself. The history's
//! share of that, such as a pending approval, is in `Transcript::sets_provider_to_work`. This is the rest.

use serde::{Deserialize, Serialize};

use crate::models::{Family, Vendor};
use crate::value::Value;

/// A smaller cap on the output leaves no room for a note.
const LEAST_OUTPUT_TOKENS: usize = 2048;
/// The agent's cap may be more than another model allows.
const MOST_OUTPUT_TOKENS_OF_ANOTHER_MODEL: usize = 4096;

// Settings are named here in lower case and without underscores, since each SDK has its own spelling.
const CONTINUES_CONVERSATION: [&str; 5] =
    ["previousresponseid", "previousinteractionid", "conversation", "conversationid", "thread"];
/// These bring tools that no tool choice turns off, or that we cannot see.
const BRINGS_TOOLS: [&str; 7] =
    ["mcpservers", "websearchoptions", "searchparameters", "enablesearch", "plugins", "prompt", "cachedcontent"];
const OVERRIDES_TOOL_CHOICE: [&str; 2] = ["toolchoice", "allowedtools"];
/// The caller's own data, in which a setting's name means nothing.
const DATA: [&str; 6] = ["metadata", "headers", "schema", "jsonschema", "responseschema", "responsejsonschema"];
/// Models that search the web on any request.
const SEARCHING_MODELS: [&str; 5] = [":online", "-search", "deep-research", "sonar", "groq/compound"];

/// What the writer would be sent beside the messages, if nothing were changed. Any SDK's or API's spelling will do.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct WriterSettings {
    pub model_id: Option<String>,
    /// Whether the writer is the agent's own model.
    pub is_agents: bool,
    pub tools: Value,
    pub tool_choice: Value,
    pub max_output_tokens: Option<usize>,
    /// Whether the answer must follow a schema. The note's request goes without it.
    pub has_schema: bool,
    /// All else that goes to the provider.
    pub provider_options: Value,
}

/// What a note's request has in place of the agent's settings. Whatever is left out stays as it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NoteTerms {
    pub tool_choice: Option<NoteToolChoice>,
    /// Set only where the agent has a cap, since a provider may refuse the parameter.
    pub max_output_tokens: Option<usize>,
    /// If not, the request goes without markers: it would pay for a cache entry that nothing reads.
    pub reads_cache: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum NoteToolChoice {
    Auto,
    None,
}

impl WriterSettings {
    /// The error says why no note can be asked for.
    pub fn terms(&self) -> Result<NoteTerms, &'static str> {
        let id = self.model_id.as_deref().unwrap_or_default();
        let vendor = Family::of(id).vendor;
        let options = named_settings(&self.provider_options);
        let has_any = |names: &[&str]| options.iter().any(|(name, _)| names.contains(&name.as_str()));
        if has_any(&CONTINUES_CONVERSATION) {
            return Err("its request would take a turn in a conversation that the provider holds");
        }

        let hosted: Vec<_> = self.tools.elements().iter().filter(|tool| !is_run_by_host(tool)).collect();
        let more_tools = options.iter().filter(|(name, _)| name == "tools").flat_map(|(_, tools)| tools.elements());
        // Elsewhere a tool choice governs only functions.
        let can_forbid_all = matches!(vendor, Vendor::Anthropic | Vendor::OpenAi) && !has_any(&OVERRIDES_TOOL_CHOICE);
        if has_any(&BRINGS_TOOLS)
            || SEARCHING_MODELS.iter().any(|word| id.contains(word))
            || more_tools.into_iter().any(|tool| !is_run_by_host(tool))
            || hosted.iter().any(|tool| !can_forbid_all || is_mcp_server(tool))
        {
            return Err("the provider could run a tool for its request");
        }

        // A forced call would leave no way to answer in words. No choice may open up a tool that the agent's did not.
        let tool_choice = match self.tool_choice.as_str().unwrap_or(self.tool_choice.str("type")) {
            "none" => None,
            _ if !hosted.is_empty() => Some(NoteToolChoice::None),
            _ if self.tool_choice.is_null() => None,
            "auto" => None,
            "required" | "any" => Some(NoteToolChoice::Auto),
            _ => Some(NoteToolChoice::None),
        };
        let most_output = if self.is_agents { usize::MAX } else { MOST_OUTPUT_TOKENS_OF_ANOTHER_MODEL };
        let choice_breaks_cache = tool_choice.is_some() && vendor == Vendor::Anthropic;
        Ok(NoteTerms {
            tool_choice,
            max_output_tokens: self.max_output_tokens.map(|cap| cap.clamp(LEAST_OUTPUT_TOKENS, most_output)),
            reads_cache: self.is_agents && !self.has_schema && !choice_breaks_cache,
        })
    }
}

/// A tool of a kind that is not known is taken to be the provider's.
fn is_run_by_host(tool: &Value) -> bool {
    match tool.str("type") {
        "" => ["name", "toolName", "functionDeclarations", "toolSpec", "cachePoint"].iter().any(|key| tool.has(key)),
        kind => matches!(kind, "function" | "custom" | "namespace"),
    }
}

/// The provider calls such a server before the model says anything: to list its tools, and to make an approved call.
fn is_mcp_server(tool: &Value) -> bool {
    [tool.str("type"), tool.str("id"), tool.get("providerData").str("type")].iter().any(|kind| kind.contains("mcp"))
}

/// The settings that are on, at any depth.
fn named_settings(options: &Value) -> Vec<(String, &Value)> {
    let mut found: Vec<_> = options.elements().iter().flat_map(named_settings).collect();
    for (key, value) in options.entries() {
        let name = key.replace('_', "").to_ascii_lowercase();
        let is_off = matches!(value.to_json().as_str(), "null" | "false" | "\"\"" | "[]");
        if is_off || DATA.contains(&name.as_str()) {
            continue;
        }
        if name != "tools" {
            found.extend(named_settings(value));
        }
        found.push((name, value));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(model: &str, fields: &str) -> Result<NoteTerms, &'static str> {
        let json = format!(r#"{{"modelId":"{model}","isAgents":true,{fields}}}"#);
        Value::from_json(&json).unwrap().to_option::<WriterSettings>("").unwrap().terms()
    }

    #[test]
    fn a_request_with_only_the_hosts_tools_stays_as_it_is() {
        let same = NoteTerms { tool_choice: None, max_output_tokens: None, reads_cache: true };
        for fields in [
            r#""tools":[{"type":"function","name":"mcp_pay"},{"name":"read"}],"toolChoice":{"type":"auto"}"#,
            r#""providerOptions":{"config":{"tools":[{"functionDeclarations":[{"parameters":{"thread":1}}]}]}}"#,
            r#""providerOptions":{"metadata":{"conversation":"c1"},"plugins":[],"previous_response_id":null}"#,
            r#""tools":[{"type":"web_search"}],"toolChoice":"none""#,
        ] {
            assert_eq!(terms("claude-sonnet-4-5", fields), Ok(same.clone()), "{fields}");
        }
    }

    #[test]
    fn no_tool_is_opened_up_and_the_providers_own_are_forbidden() {
        for (fields, choice) in [
            (r#""toolChoice":"required""#, NoteToolChoice::Auto),
            (r#""toolChoice":"read""#, NoteToolChoice::None),
            (r#""toolChoice":{"type":"tool","toolName":"read"}"#, NoteToolChoice::None),
            (r#""toolChoice":{"tool":{"name":"read"}}"#, NoteToolChoice::None),
            (r#""tools":[{"type":"provider","id":"openai.code_interpreter"}]"#, NoteToolChoice::None),
            (r#""tools":[{"type":"yet_to_be_made","name":"x"}],"toolChoice":"required""#, NoteToolChoice::None),
        ] {
            for (model, reads_cache) in [("gpt-5.5", true), ("claude-sonnet-4-5", false)] {
                let expected = NoteTerms { tool_choice: Some(choice), max_output_tokens: None, reads_cache };
                assert_eq!(terms(model, fields), Ok(expected), "{fields}");
            }
        }
    }

    #[test]
    fn what_cannot_be_forbidden_rules_a_note_out() {
        for (model, fields) in [
            ("gpt-5.5", r#""tools":[{"type":"mcp"}],"toolChoice":"none""#),
            ("gpt-5.5", r#""tools":[{"type":"provider","id":"openai.mcp"}]"#),
            ("gpt-5.5", r#""tools":[{"type":"hosted_tool","providerData":{"type":"mcp"}}]"#),
            ("gpt-5.5", r#""tools":[{"type":"web_search"}],"providerOptions":{"openai":{"allowedTools":{}}}"#),
            ("gpt-5.5", r#""providerOptions":[{},{"tools":[{"type":"web_search"}]}]"#),
            ("gpt-5.5", r#""providerOptions":{"web_search_options":{}}"#),
            ("gpt-5.5", r#""providerOptions":{"prompt":{"promptId":"p1"}}"#),
            ("gpt-5.5", r#""providerOptions":{"providerData":{"previous_response_id":"r1"}}"#),
            ("openai/gpt-5.5:online", r#""tools":[]"#),
            ("claude-sonnet-4-5", r#""providerOptions":{"anthropic":{"mcpServers":[{"name":"bank"}]}}"#),
            ("gemini-3-pro", r#""tools":[{"googleSearch":{}}]"#),
        ] {
            assert!(terms(model, fields).is_err(), "{model}: {fields}");
        }
    }

    #[test]
    fn the_agents_cap_is_raised_for_a_note_and_lowered_only_for_another_model() {
        let cap = |max_output_tokens, is_agents| {
            WriterSettings { max_output_tokens, is_agents, ..Default::default() }.terms().unwrap().max_output_tokens
        };
        assert_eq!([cap(None, true), cap(Some(200), true)], [None, Some(2048)]);
        assert_eq!([cap(Some(64_000), true), cap(Some(64_000), false)], [Some(64_000), Some(4096)]);
    }
}
