// A server's load: many long conversations that take turns, each parsed afresh and a step longer every time.
import { generateHistory, OPTIONS, requestEnds } from "./history.mjs";

export const USERS = 100;
const HISTORY_BYTES = 2e6;
/** The first fills the cache, and is not timed. */
const ROUNDS = 8;

/** The ways in which a server calls Secateur for one request. `convert` gives pi's messages the shape that it takes. */
export const PATHS = {
	prune: {
		load:
			async ({ prune }) =>
			(history) =>
				prune(history, OPTIONS),
	},
	"prune and markCache": {
		convert: (history) => history.map(toAiSdk),
		load:
			async ({ prune, markCache }) =>
			(history) => {
				const { messages, report } = prune(history, { ...OPTIONS, format: "ai-sdk" });
				return markCache(messages, report, { model: OPTIONS.model });
			},
	},
	"the AI SDK middleware": {
		convert: (history) => history.map(toAiSdk),
		host: "ai",
		load: loadMiddleware,
	},
	"the AI SDK middleware, with its stamps": {
		convert: withStamps,
		host: "ai",
		async load() {
			const transform = await loadMiddleware();
			return (prompt) => {
				// The clock must read what the next reply's stamp will say.
				Date.now = () => sentAt(prompt.length);
				return transform(prompt);
			};
		},
	},
};

async function loadMiddleware() {
	const { transformParams } = (await import("secateur/ai-sdk")).pruningMiddleware();
	const model = { provider: "anthropic.messages", modelId: OPTIONS.model };
	const tools = [{ type: "function", name: "recall_history", inputSchema: { type: "object" } }];
	return (prompt) => transformParams({ type: "generate", params: { prompt, tools }, model });
}

const sentAt = (messages) => Date.UTC(2026, 0, 1) + 10_000 * messages;

/** As the SDK stores the messages once the middleware has seen each reply. A result has a copy of its call's stamp. */
function withStamps(history) {
	let [replies, stamp] = [0, undefined];
	return history.map(toAiSdk).map(({ role, content }, index) => {
		if (role === "user") return { role, content };
		if (role === "assistant") {
			// What was really sent is not known here, so the usage stays the same.
			stamp = { sentAt: sentAt(index), model: OPTIONS.model, replies: replies++, input: 50_000, output: 200 };
		}
		const stamped = (part) => (part.type === "reasoning" ? part : { ...part, providerOptions: { secateur: stamp } });
		return { role, content: content.map(stamped) };
	});
}

/** Each user's history as JSON outside the heap, so that the heap grows only by what Secateur keeps. */
export function storedConversations(pool, convert = (history) => history) {
	return Array.from({ length: USERS }, (_, user) => {
		const history = generateHistory(pool, 1400, user + 1);
		const messages = convert(history);
		let [length, bytes] = [0, 0];
		while (bytes < HISTORY_BYTES) bytes += Buffer.byteLength(JSON.stringify(messages[length++]));
		const ends = requestEnds(history.slice(0, length)).slice(-ROUNDS);
		return { json: Buffer.from(JSON.stringify(messages.slice(0, length))), ends };
	});
}

export function* requestsOf(conversations) {
	for (let round = 0; round < ROUNDS; round++) {
		for (const { json, ends } of conversations) {
			yield { round, history: JSON.parse(json.toString()).slice(0, ends[round]) };
		}
	}
}

function toAiSdk({ role, content, toolCallId, toolName, isError }) {
	if (role === "toolResult") {
		const output = { type: isError ? "error-text" : "text", value: content[0].text };
		return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
	}
	return { role, content: content.map(toAiSdkPart) };
}

function toAiSdkPart(part) {
	const { type, id, name, thinking, thinkingSignature: signature } = part;
	if (type === "toolCall") return { type: "tool-call", toolCallId: id, toolName: name, input: part.arguments };
	if (type === "thinking") return { type: "reasoning", text: thinking, providerOptions: { anthropic: { signature } } };
	return part;
}
