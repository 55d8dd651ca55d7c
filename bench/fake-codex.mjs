#!/usr/bin/env node
// Stands in for Codex, with no settings. It prints the proxy's address and its secret, and waits for its input to end.
import { createInterface } from "node:readline";

const args = process.argv.slice(2);
if (args.includes("app-server")) {
	for await (const line of createInterface({ input: process.stdin })) {
		console.log(JSON.stringify({ id: JSON.parse(line).id, result: { codexHome: process.cwd(), layers: [] } }));
	}
} else if (!args.includes("--version")) {
	const url = JSON.parse(args.find((arg) => arg.startsWith("openai_base_url=")).split("=")[1]);
	console.log(JSON.stringify({ url, secret: process.env.OPENAI_PROJECT }));
	process.stdin.resume();
}
