import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { exec, temporaryFolder } from "../../support/index.mjs";
import { conversations } from "../support/conversations.mjs";
import { assertRecalled, holds, startServer } from "../support/wire.mjs";

const oneRequest = fileURLToPath(new URL("../support/one-request.mjs", import.meta.url));

describe("a conversation that is saved as JSON after every request sends the same, in a new process too", {
	concurrency: 2,
}, () => {
	for (const [name, { start, advance }] of Object.entries(conversations)) {
		test(name, async () => {
			const [lasting, restarted] = [await startServer(), await startServer()];
			await advance(structuredClone(start), lasting.url, 100);
			assertRecalled(lasting.exchanges);

			const file = join(temporaryFolder(), "history.json");
			writeFileSync(file, JSON.stringify(start));
			// A process is slow to start, so one takes over only after the first fold, and for the recall.
			const firstFold = lasting.exchanges.findIndex(({ body }) => holds(body, "<session-digest"));
			const restarts = [firstFold + 1, lasting.exchanges.length - 2];
			for (const [index, { body }] of lasting.exchanges.entries()) {
				if (restarts.includes(index)) await exec(process.execPath, [oneRequest, name, file, restarted.url]);
				else
					writeFileSync(file, JSON.stringify(await advance(JSON.parse(readFileSync(file, "utf8")), restarted.url, 1)));
				assert.equal(JSON.stringify(restarted.exchanges[index].body), JSON.stringify(body), `request ${index}`);
			}
		});
	}
});
