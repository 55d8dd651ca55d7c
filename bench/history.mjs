// A generated coding session in pi's format: about 2 KB a message, with real source code in its tool results.
import { seeded } from "./random.mjs";

export const OPTIONS = { format: "pi", model: "claude-opus-4-5", recall: true };

/** At least `length` messages, ending where a request would be sent. `pool` is `{ code, prose }`, two long strings. */
export function generateHistory(pool, length, seed = 1) {
	const random = seeded(seed);
	const excerpt = (text, low, high) => {
		const start = Math.floor(random.next() * (text.length - high));
		return text.slice(start, start + random.skewed(low, high)).toWellFormed();
	};
	const code = (low, high) => excerpt(pool.code, low, high);
	const words = (low, high) => ({ type: "text", text: excerpt(pool.prose, low, high) });
	const path = () => `src/${random.pick(["core", "api", "ui"])}/module${random.skewed(1, 60)}.ts`;
	const tools = [
		() => ["read", { path: path() }, code(1000, 22_000)],
		() => ["read", { path: path(), offset: random.skewed(1, 900), limit: 80 }, code(600, 5000)],
		() => ["bash", { command: `grep -rn "name${random.skewed(1, 900)}" ${path()}` }, code(60, 9000)],
		() => ["edit", { path: path(), edits: [{ oldText: code(60, 900), newText: code(60, 1500) }] }, "Replaced 1 block."],
	];

	const history = [];
	let timestamp = Date.UTC(2026, 0, 1);
	const add = (message, seconds) => {
		timestamp += seconds * 1000;
		history.push({ ...message, timestamp });
	};
	while (history.length < length) {
		if (history.length === 0 || random.next() < 0.06) {
			if (history.length > 0) add(assistant([words(200, 2000)], "stop"), 10);
			add({ role: "user", content: [words(30, 800)] }, random.skewed(20, 900));
			continue;
		}
		const [name, args, text] = random.pick(tools)();
		const id = `toolu_${seed}_${history.length}`;
		const content = [{ type: "toolCall", id, name, arguments: args }];
		if (random.next() < 0.5) content.unshift(words(40, 400));
		if (random.next() < 0.25) {
			const thinkingSignature = Buffer.from(code(300, 1500)).toString("base64");
			content.unshift({ type: "thinking", thinking: words(100, 1500).text, thinkingSignature });
		}
		add(assistant(content, "toolUse"), random.skewed(2, 30));
		const isError = random.next() < 0.04;
		add({ role: "toolResult", toolCallId: id, toolName: name, content: [{ type: "text", text }], isError }, 1);
	}
	// As if read from a session file: no string is a slice of the pool.
	return JSON.parse(JSON.stringify(history));
}

function assistant(content, stopReason) {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
	const source = { api: "anthropic-messages", provider: "anthropic", model: OPTIONS.model };
	return { role: "assistant", content, ...source, usage, stopReason };
}

/** One of those messages as Anthropic's API takes it. */
export function toAnthropic({ role, content, toolCallId, isError }) {
	if (role !== "toolResult") return { role, content: content.map(toAnthropicBlock) };
	return { role: "user", content: [{ type: "tool_result", tool_use_id: toolCallId, content, is_error: isError }] };
}

function toAnthropicBlock(block) {
	const { type, id, name, thinking, thinkingSignature: signature } = block;
	if (type === "toolCall") return { type: "tool_use", id, name, input: block.arguments };
	return type === "thinking" ? { type, thinking, signature } : block;
}

/** The history's length at each of its requests. */
export const requestEnds = (history) => history.flatMap(({ role }, index) => (role === "assistant" ? [] : [index + 1]));

/** The text that a counter must read to size the history. */
export const textsOf = (history) =>
	history.flatMap(({ content }) => content.map((part) => part.text ?? part.thinking ?? JSON.stringify(part.arguments)));
