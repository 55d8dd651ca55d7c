// Small Chat Completions histories, written by hand.

let calls = 0;

/** Text of about this many tokens, unlike any other. */
export const filler = (tokens) => `text ${++calls}${" word".repeat(tokens)}`;
export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });

/** One reply that calls each `[name, args, result]`, and the results. `args` may be JSON text. */
export function step(...uses) {
	const tool_calls = uses.map(([name, args]) => ({
		id: `call_${++calls}`,
		type: "function",
		function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
	}));
	const results = uses.map(([, , content], index) => ({ role: "tool", tool_call_id: tool_calls[index].id, content }));
	return [{ role: "assistant", content: null, tool_calls }, ...results];
}

export const work = (steps, tokens = 1000) =>
	Array.from({ length: steps }, (_, index) => step(["bash", { command: `run ${index}` }, filler(tokens)])).flat();

export const isChapter = (message) => JSON.stringify(message.content ?? "").includes("<session-digest ");
export const digestOf = (messages) =>
	messages
		.filter(isChapter)
		.map((message) => message.content)
		.join("\n");
