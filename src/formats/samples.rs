//! For each format, messages that lead its code down every branch. They are not valid conversations.
//!
//! A field is often left out on purpose, because a reader asks for a second spelling only when the first is missing.

use crate::formats::Format;
use crate::value::Value;

pub fn of(format: Format) -> Vec<Value> {
    let lines = match format {
        Format::Pi => PI,
        Format::AiSdk => AI_SDK,
        Format::Anthropic => ANTHROPIC,
        Format::OpenAiChat => OPENAI_CHAT,
        Format::OpenAiResponses => OPENAI_RESPONSES,
        Format::Gemini => GEMINI,
        Format::LangChain => LANGCHAIN,
        Format::Items => ITEMS,
        Format::OpenCode => OPENCODE,
        Format::OpenCode2 => OPENCODE_2,
        Format::OpenAiAgents => OPENAI_AGENTS,
        Format::BedrockConverse => BEDROCK_CONVERSE,
    };
    let lines = lines.replace("ANTHROPIC_BLOCKS", &ANTHROPIC_BLOCKS.replace('\n', ""));
    let lines = lines.replace("OPENAI_BLOCKS", &OPENAI_BLOCKS.replace('\n', ""));
    let lines = lines.replace("OPENAI_CALLS", &OPENAI_CALLS.replace('\n', ""));
    lines.trim().lines().map(|line| Value::from_json(line).unwrap()).collect()
}

const ANTHROPIC_BLOCKS: &str = r#"[
{"type":"text","text":"a","cache_control":{"ttl":"1h"}}, {"type":"text"}, {"type":"new"},
{"type":"thinking"}, {"type":"redacted_thinking"},
{"type":"image","source":{"type":"url"}}, {"type":"image","source":{"type":"file"}},
{"type":"document","source":{"type":"text"}}, {"type":"document","source":{"type":"base64"}},
{"type":"document","source":{"type":"content","content":[{"text":"a"}]}},
{"type":"document","source":{"type":"content","content":[{"type":"image"}]}}, {"type":"browser_state"},
{"type":"search_result","content":[{"text":"a"}]},
{"type":"tool_use","id":"a","input":{"own":1}}, {"type":"server_tool_use"}, {"type":"mcp_tool_use"},
{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"a"}]}, {"type":"tool_search_tool_result"},
{"type":"web_fetch_tool_result","content":[{"title":"a","source":{"type":"base64"},"encrypted_content":"a"},{}]}
]"#;

const OPENAI_BLOCKS: &str = r#"[
{"type":"text","text":"a"}, {"type":"refusal"}, {"type":"new"},
{"type":"image_url","image_url":{}}, {"type":"image_url","image_url":"a"}, {"type":"input_audio","input_audio":{}},
{"type":"file","file":{"file_data":"a"}}, {"type":"file","file":{"file_id":"a"}}, {"type":"file","file":{}}
]"#;

const OPENAI_CALLS: &str = r#"[{"function":{},"extra_content":{"google":{}}}, {"custom":{}}, {}]"#;

const PI: &str = r#"
{"role":"system","content":"a","sections":{"own":1},"toolsAdded":[]}
{"role":"user","content":[{"type":"text","text":"a"},{"type":"image"},{"type":"new"}]}
{"role":"assistant","usage":{},"content":[{"type":"thinking"},{"type":"redactedThinking"},{"type":"toolCall"}]}
{"role":"assistant","stopReason":"error","content":[{"type":"text","text":"a"}]}
{"role":"assistant","stopReason":"aborted"}
{"role":"toolResult","content":[{"type":"text","text":"a"}]}
{"role":"compactionSummary"}
{"role":"branchSummary"}
{"role":"custom"}
{"role":"bashExecution","excludeFromContext":true}
{"role":"pythonExecution"}
{"role":"fileMention","files":[{}]}
{"role":"new"}
"#;

const AI_SDK: &str = r#"
{"role":"assistant","content":"a","providerOptions":{"openaiCompatible":{}}}
{"role":"user","summary":true,"content":"a"}
{"role":"user","parts":[{"type":"text"}]}
{"role":"user","content":[{"type":"image"},{"type":"file","data":{"type":"text"}},{"type":"file-id","data":{"type":"a"}}]}
{"role":"assistant","content":[{"type":"text","text":"a","providerOptions":{"vertex":{}}},{"type":"custom","kind":"a"}]}
{"role":"assistant","content":[{"type":"reasoning","providerOptions":{"amazonBedrock":{},"azure":{}}}]}
{"role":"assistant","content":[{"type":"reasoning","providerOptions":{"anthropic":{"signature":"a"}}}]}
{"role":"assistant","content":[{"type":"tool-call","providerOptions":{"openrouter":{"reasoning_details":[{"data":"a"}]}}}]}
{"role":"assistant","content":[{"type":"tool-result","output":{"type":"json"},"providerOptions":{"azure":{}}}]}
{"role":"assistant","content":[{"type":"tool-call"},{"type":"tool-approval-request"},{"type":"new"}]}
{"role":"tool","content":[{"type":"tool-result"},{"type":"tool-result","output":{"type":"text"}}]}
{"role":"tool","content":[{"type":"tool-result","output":{"type":"json"}},{"type":"tool-result","output":{}}]}
{"role":"tool","content":[{"type":"tool-result","output":{"type":"error-json"}}]}
{"role":"tool","content":[{"type":"tool-result","output":{"type":"execution-denied"},"providerOptions":{"anthropic":{}}}]}
{"role":"tool","content":[{"type":"tool-result","output":{"type":"content","value":[{"type":"media"}]}}]}
{"role":"new"}
"#;

const ANTHROPIC: &str = r#"
{"role":"system","content":"a"}
{"role":"user","content":[{"type":"thinking"},{"type":"image"},{"type":"text","cache_control":{}}]}
{"role":"assistant","content":ANTHROPIC_BLOCKS}
{"role":"user","content":ANTHROPIC_BLOCKS}
{"role":"new"}
"#;

const OPENAI_CHAT: &str = r#"
{"role":"user","content":OPENAI_BLOCKS}
{"role":"assistant","tool_calls":OPENAI_CALLS}
{"role":"assistant","refusal":"a","function_call":{},"reasoning_content":"a"}
{"role":"assistant","thinking_blocks":ANTHROPIC_BLOCKS,"reasoning_details":[{},{"format":"anthropic"}]}
{"role":"tool","content":"a"}
{"role":"new"}
"#;

const OPENAI_RESPONSES: &str = r#"
{"role":"user","content":[{"type":"input_text","text":"a"},{"type":"input_image"},{"type":"input_file","file_url":"a"}]}
{"type":"agent_message","content":[{"type":"input_text","text":"a"},{"type":"encrypted_content"}]}
{"type":"message","role":"assistant","content":[{"type":"refusal"},{"type":"input_audio"},{"type":"new"}]}
{"type":"reasoning","summary":[{"text":"a"}],"content":[{}]}
{"type":"reasoning"}
{"type":"compaction"}
{"type":"additional_tools"}
{"type":"mcp_approval_request"}
{"type":"mcp_approval_response"}
{"type":"function_call","id":"fc_1"}
{"type":"function_call_output","output":[{"type":"input_text","text":"a"}]}
{"type":"custom_tool_call_output","output":{}}
{"type":"tool_search_output"}
{"type":"shell_call_output","output":[{"stdout":"a"}]}
{"type":"computer_call_output","output":{"image_url":"a"}}
{"type":"web_search_call"}
{"type":"image_generation_call","result":"a"}
{"type":"program","call_id":"a"}
{"type":"new"}
{"role":"new"}
"#;

const OPENAI_AGENTS: &str = r#"
{"role":"user","content":[{"type":"input_text","text":"a"},{"type":"input_image","image":"a"},{"type":"new"}]}
{"role":"user","content":[{"type":"input_file","file":{"id":"a"}},{"type":"input_file","file":{"url":"a"}}]}
{"type":"message","role":"assistant","content":[{"type":"refusal"},{"type":"audio","audio":"a"}]}
{"type":"reasoning","content":[],"rawContent":[{"text":"a"}],"providerData":{}}
{"type":"reasoning","content":[{"text":"a"}],"providerData":{"amazonBedrock":{}}}
{"type":"compaction"}
{"type":"function_call","id":"fc_1","providerData":{}}
{"type":"function_call_result","output":[{"type":"input_text","text":"a"}]}
{"type":"function_call_result","output":{"type":"image","image":{"fileId":"a"}}}
{"role":"user","content":[{"type":"input_image","image":{"fileId":"a"}}]}
{"type":"computer_call_result","output":{"data":"a"}}
{"type":"shell_call_output"}
{"type":"hosted_tool_call","name":"web_search","providerData":{}}
{"type":"unknown","providerData":{"type":"reasoning_deadline"}}
{"type":"new"}
{"role":"new"}
"#;

const BEDROCK_CONVERSE: &str = r#"
{"role":"system","content":[{"toolRemoval":{}},{"text":"a"},{"cachePoint":{}},{}]}
{"role":"user","content":[{"image":{"source":{"s3Location":{"uri":"a"}}}},{"document":{"source":{"bytes":"a"}}}]}
{"role":"user","content":[{"guardContent":{"text":{"text":"a"}}},{"searchResult":{"content":[{"text":"a"}]}}]}
{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{}}},{"toolUse":{}}]}
{"role":"assistant","content":[{"citationsContent":{"citations":[{"location":{"documentChunk":{},"searchResultLocation":{}}}]}}]}
{"role":"user","content":[{"toolResult":{"content":[{"json":{"own":1}},{"audio":{}}]}}]}
{"role":"new"}
"#;

const GEMINI: &str = r#"
{"role":"system","parts":[{"text":"a"}]}
{"parts":[{"text":"a"},{"file_data":{}},{}]}
{"role":"model","parts":[{"thought":true},{"thought_signature":"a"},{"codeExecutionResult":{}},{"function_call":{}}]}
{"role":"function","parts":[{"function_response":{"response":{"output":"a"},"parts":[{"file_data":{}},{}]}}]}
{"role":"user","parts":[{"functionResponse":{"response":{"error":"a","own":1}}},{"functionResponse":{}}]}
{"role":"new","parts":[]}
{"role":"user"}
"#;

const LANGCHAIN: &str = r#"
{"id":["HumanMessage"],"kwargs":{"content":"a","additional_kwargs":{"lc_source":"summarization"}}}
{"type":"human","data":{"content_blocks":[{"type":"text-plain","text":"a"},{"type":"image"},{"type":"file","url":"a"}]}}
{"role":"user","content":OPENAI_BLOCKS}
{"type":"ai","content":ANTHROPIC_BLOCKS,"response_metadata":{},"usage_metadata":{}}
{"type":"ai","content":[{"type":"reasoning"}],"tool_calls":[{}],"invalid_tool_calls":[{}]}
{"type":"ai","additional_kwargs":{"reasoning_content":"a","tool_calls":OPENAI_CALLS}}
{"type":"ai","content":[{"type":"reasoning_content"},{"type":"non_standard","value":{}},{"type":"file"}]}
{"type":"ai","content":[{"type":"server_tool_call_result"}],"additional_kwargs":{"reasoning_details":[{}]}}
{"type":"tool","content":[{"type":"input_file"},{"type":"computer_screenshot"}]}
{"type":"tool","content":"a"}
{"type":"new"}
"#;

const ITEMS: &str = r#"
{"role":"user","type":"message","content":"a"}
{"type":"reasoning"}
{"type":"tool_call"}
{"type":"tool_result"}
{"role":"tool"}
{"type":"new"}
"#;

const OPENCODE: &str = r#"
{"info":{"role":"user","model":{}},"parts":[{"type":"text","text":"a"},{"type":"text","text":"a","synthetic":true},{"type":"file"}]}
{"info":{"role":"user"},"parts":[{"type":"compaction"},{"type":"new"}]}
{"info":{"role":"assistant","time":{},"tokens":{"output":1,"cache":{}}},"parts":[{"type":"text","text":"a"},{"type":"reasoning","metadata":{"openai":{}}}]}
{"info":{"role":"assistant","error":{}},"parts":[{"type":"reasoning","metadata":{"amazonBedrock":{}}},{"type":"reasoning","metadata":{}}]}
{"info":{"role":"assistant"},"parts":[{"type":"tool","metadata":{},"state":{"status":"completed","time":{},"attachments":[{}]}}]}
{"info":{"role":"assistant"},"parts":[{"type":"tool","state":{"status":"error","metadata":{"interrupted":true}}}]}
{"info":{"role":"new"},"parts":[]}
"#;

const OPENCODE_2: &str = r#"
{"role":"user","stored":{"metadata":{}},"content":[{"type":"text","metadata":{"attachment":{}}},{"type":"media","media":{"source":{}}}]}
{"role":"assistant","stored":{"time":{},"tokens":{"output":1,"cache":{}}},"content":[{"type":"reasoning"},{"type":"tool-call"}]}
{"role":"tool","stored":{"time":{}},"content":[{"type":"tool-result","result":{"type":"content","value":[{"type":"file"}]}}]}
"#;
