// The providers' rules on what must stand where. The server refuses a breach of each, and takes what `prune` makes.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { markCache, prune } from "secateur";
import { logPaths } from "../../../examples-ts/stand-in/task.ts";
import { eager, readFile, startServer } from "../support/wire.mjs";

const { url } = await startServer();

const claude = {
	options: { format: "anthropic", model: "claude-opus-5-5" },
	path: "/messages",
	step: (id, path) => [
		{ role: "assistant", content: [{ type: "tool_use", id, name: "read_file", input: { path } }] },
		{ role: "user", content: [{ type: "tool_result", tool_use_id: id, content: readFile(path) }] },
	],
};

const mistral = {
	options: { format: "openai-chat", model: "devstral-2512" },
	path: "/chat/completions",
	step: (id, path) => [
		{
			role: "assistant",
			tool_calls: [{ id, type: "function", function: { name: "read_file", arguments: JSON.stringify({ path }) } }],
		},
		{ role: "tool", tool_call_id: id, content: readFile(path) },
	],
};

const steps = ({ step }, from, to) => logPaths.slice(from, to).flatMap((path, n) => step(`call${from + n}`, path));
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

const system = { role: "system", content: "Answer in French." };
const summary = assistant([{ type: "compaction", content: "Ten logs were read.", signature: "signed" }]);
const runbook = { type: "document", source: { type: "text", media_type: "text/plain", data: readFile(logPaths[59]) } };
const citation = {
	type: "char_location",
	cited_text: "[60.0]",
	document_index: 0,
	start_char_index: 0,
	end_char_index: 6,
};
const citing = assistant([{ type: "text", text: "It starts at 60.0.", citations: [citation] }]);

const RULES = {
	"a system message in mid-conversation": {
		api: claude,
		valid: [user("Audit."), ...steps(claude, 0, 3), system, ...steps(claude, 3, 14)],
		broken: [user("Audit."), system, user("Go on.")],
		complaint: /system message must be last/,
	},
	"a signed compaction block": {
		api: claude,
		valid: [summary, user("Go on."), ...steps(claude, 0, 14)],
		broken: [user("Audit."), summary, user("Go on.")],
		complaint: /compaction_block_misplaced/,
	},
	"a citation": {
		api: claude,
		valid: [user([runbook]), assistant("Noted."), user("Audit."), ...steps(claude, 0, 14), citing, user("Thanks.")],
		broken: [user("Audit."), citing, user("Thanks.")],
		complaint: /citation of document 0/,
	},
	"two user turns in a row for Mistral": {
		api: mistral,
		valid: [user("Audit."), ...steps(mistral, 0, 14)],
		broken: [user("Audit."), user("Go on.")],
		complaint: /must alternate/,
	},
	"a user turn after a result for Mistral": {
		api: mistral,
		valid: [user("Audit."), ...steps(mistral, 0, 4), assistant("Done."), user("Go on."), ...steps(mistral, 4, 14)],
		broken: [user("Audit."), ...steps(mistral, 0, 1), user("Go on.")],
		complaint: /after role 'tool'/,
	},
};

for (const [name, { api, valid, broken, complaint }] of Object.entries(RULES)) {
	const refusalOf = async (messages) => {
		const body = JSON.stringify({ model: api.options.model, messages });
		return (await (await fetch(url + api.path, { method: "POST", body })).json()).error?.message;
	};
	describe(name, () => {
		test("the server knows the rule", async () => {
			assert.equal(await refusalOf(valid), undefined);
			assert.match((await refusalOf(broken)) ?? "accepted", complaint);
		});
		test("pruning keeps to it", async () => {
			const { messages, report } = prune(valid, { ...eager, ...api.options });
			assert.notDeepEqual(report.edits, []);
			assert.equal(await refusalOf(markCache(messages, report, api.options)), undefined);
		});
	});
}
