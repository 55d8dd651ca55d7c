//! The kinds of message and block whose declared keys are all that there is to weigh.
//!
//! Of any other kind the remaining fields cross too, so leaving a kind out costs only time. A block that is weighed
//! whole, such as `browser_state`, must be left out.

use crate::value::Kinds;

pub const KINDS: Kinds = Kinds {
    roles: &["system", "developer", "user", "assistant", "model", "tool", "function"],
    names: &[
        // Most formats have these.
        "text",
        "image",
        "file",
        "message",
        "reasoning",
        "refusal",
        "thinking",
        // pi
        "toolCall",
        "toolResult",
        "redactedThinking",
        "compactionSummary",
        "branchSummary",
        "custom",
        "hookMessage",
        "bashExecution",
        "pythonExecution",
        "fileMention",
        // The AI SDK
        "tool-call",
        "tool-result",
        "tool-approval-request",
        "tool-approval-response",
        // Anthropic
        "document",
        "search_result",
        "redacted_thinking",
        "tool_use",
        "tool_result",
        "server_tool_use",
        "web_search_tool_result",
        "web_search_result",
        // OpenAI and its gateways
        "function",
        "image_url",
        "reasoning.text",
        "reasoning.summary",
        "reasoning.encrypted",
        "input_text",
        "output_text",
        "summary_text",
        "input_image",
        "input_file",
        "function_call",
        "function_call_output",
        "custom_tool_call",
        "custom_tool_call_output",
        // opencode
        "step-start",
        "step-finish",
        // The Agents SDK
        "function_call_result",
        // LangChain
        "constructor",
        "system",
        "human",
        "ai",
        "tool",
        "tool_call",
        "tool_call_chunk",
    ],
};
