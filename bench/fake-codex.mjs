#!/usr/bin/env node
// Stands in for Codex, with no settings. It prints the proxy's address and its secret, and waits for its input to end.

const args = process.argv.slice(2);
if (!args.includes("--version")) {
	const url = JSON.parse(args.find((arg) => arg.startsWith("openai_base_url=")).split("=")[1]);
	console.log(JSON.stringify({ url, secret: process.env.OPENAI_PROJECT }));
	process.stdin.resume();
}
