// Continues the conversation saved in a folder by some requests. The folder is also the store of its notes.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { generateText, isStepCount } from "ai";
import { pruningMiddleware } from "secateur/ai-sdk";
import { callOf, claude } from "./ai-sdk.mjs";
import { SONNET } from "./metered-claude.mjs";

const [folder, url, options, requests] = process.argv.slice(2);
const file = join(folder, "history.json");
const store = {
	get: (key) => readFile(join(folder, key), "utf8").catch(() => null),
	set: (key, text) => writeFile(join(folder, key), text, { flush: true }),
};

const messages = JSON.parse(await readFile(file, "utf8"));
const middleware = pruningMiddleware({ ...JSON.parse(options), notes: { store } });
const call = { ...callOf(claude(url, SONNET), middleware), messages, stopWhen: isStepCount(Number(requests)) };
await writeFile(file, JSON.stringify([...messages, ...(await generateText(call)).responseMessages]));
