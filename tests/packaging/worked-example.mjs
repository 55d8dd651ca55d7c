// The session that docs/how-it-works.md tells of. Each of its steps has about 2,000 tokens.

export const options = {
	format: "anthropic",
	model: { cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } },
	recall: true,
};

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const file = (number) => lines(132, (row) => `const row = check(${number}, ${row}, "the open orders");`);
const log = (end) => `${lines(163, (row) => `checking the case ${row} of the nightly export ... done`)}\n${end}`;
const RULES = `# Rules
- Run \`npm test\` before every commit, and never commit while a test fails.
- Every fix comes with a test that failed before the fix was made.
- Ask before you add a dependency, however small it is.`;

function step(number) {
	const read = (path, text) => ({ name: "read", input: { path }, text });
	if (number === 1) return read("AGENTS.md", RULES);
	if (number === 2) {
		const text = log("Error: cursor is closed\n  at nightly.ts:41\n1 failed, 80 passed");
		return { name: "bash", input: { command: "npm test" }, text, isError: true };
	}
	const remark = number === 12 ? "The pool closes idle connections, and the cursor dies with them." : undefined;
	return { ...read(`src/${number}.ts`, file(number)), remark };
}

/** The history after so many steps. */
export function historyAfter(steps) {
	const history = [{ role: "user", content: "The nightly export fails. Fix it, but leave migrations/ alone." }];
	for (let number = 1; number <= steps; number++) {
		const { name, input, text, isError = false, remark } = step(number);
		const id = `call${number}`;
		const said = remark ? [{ type: "text", text: remark }] : [];
		history.push(
			{ role: "assistant", content: [...said, { type: "tool_use", id, name, input }] },
			{ role: "user", content: [{ type: "tool_result", tool_use_id: id, content: text, is_error: isError }] },
		);
	}
	return history;
}
