// Histories that grow in one way each. A first call must take linear time in all of them.

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const user = (content) => ({ role: "user", content });
const reply = (content) => ({ role: "assistant", content });
const call = (index, name, input) => ({ type: "tool_use", id: `c${index}`, name, input });
const result = (index, content) => ({ type: "tool_result", tool_use_id: `c${index}`, content });
const step = (index, name, input, content) => [reply([call(index, name, input)]), user([result(index, content)])];
const words = (index, count) => `line ${index} of some plain words `.repeat(count);

/**
 * `history(n)` is in Anthropic's format, and is pruned with `options` in a window of a million tokens.
 * A shape with a `query` is searched instead.
 */
export const SHAPES = {
	"edits of distinct files": {
		history: (n) => [user("go"), ...times(n, (i) => step(i, "edit", { path: `src/f${i}.ts` }, "ok"))],
	},
	"short turns": {
		history: (n) => [...times(n, (i) => [user(words(i, 1)), reply(words(i, 2))]), user("go on")],
	},
	"parts in one message": {
		history: (n) => [
			user("go"),
			reply(times(n, (i) => call(i, "fetch", { page: i }))),
			user(times(n, (i) => result(i, words(i, 30)))),
			reply("Done."),
			user("go on"),
		],
		options: { limits: { tokens: 50_000 }, preset: "careful" },
	},
	"system messages": {
		history: (n) => [
			...times(n, (i) => ({ role: "system", content: words(i, 1) })),
			...times(n, (i) => [user(words(i, 1)), { role: "system", content: words(i, 1) }, reply("ok")]),
			user("go on"),
		],
	},
	"late results": {
		history: (n) => [
			user("go"),
			...times(n, (i) => [reply([call(i, "start", { job: i })]), user(words(i, 3))]),
			...times(n, (i) => [reply("Waiting."), user([result(i, words(i, 3))])]),
		],
	},
	"parallel results in reverse order": {
		history: (n) => [
			user("go"),
			reply(times(n, (i) => call(i, "fetch", { page: i }))),
			user(times(n, (i) => result(n - 1 - i, "ok"))),
		],
	},
	"flags in a row": {
		history: (n) => [user("go"), ...step(0, "cat", {}, `${"🇯🇵".repeat(10 * n)} heron`)],
		query: "heron",
	},
	"protected results": {
		history: (n) => [user("go"), ...times(n, (i) => step(i, "fetch", { page: i }, words(i, 4)))],
		options: { protect: { tools: ["fetch"] } },
	},
};
