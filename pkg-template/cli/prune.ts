// `secateur prune` and `secateur recall`: the core through a pipe.

import { parseArgs } from "node:util";
import { plainOptions } from "../core/bridge/options.ts";
import { type Bindings, run } from "../core/engine.ts";
import { type Preset, SecateurError } from "../core/index.ts";
import { wholeUtf8Of } from "../report/bytes.ts";
import { read } from "./files.ts";
import { HISTORY_FLAGS, historyOptions, wholeNumber } from "./flags.ts";
import { complain, EXIT, reasonOf, UsageError } from "./terminal.ts";

const text = { type: "string" } as const;

export async function pruneCommand(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: {
			...HISTORY_FLAGS,
			preset: text,
			recall: { type: "boolean" },
			"recall-name": text,
			protect: { type: "string", multiple: true },
			"max-tokens": text,
			"max-bytes": text,
			"max-images": text,
			mark: { type: "boolean" },
			report: { type: "boolean" },
		},
	});
	const limit = (flag: "max-tokens" | "max-bytes" | "max-images") => wholeNumber(flag, values[flag]);
	const options = plainOptions({
		...historyOptions(values),
		preset: values.preset as Preset,
		recall: values["recall-name"] ?? values.recall,
		protect: { tools: values.protect },
		limits: { tokens: limit("max-tokens"), bytes: limit("max-bytes"), images: limit("max-images") },
	});
	const { json, report, fileWarnings } = await withFile(positionals, (wasm, bytes) =>
		wasm.pruneFile(bytes, options, values.mark === true),
	);

	console.log("%s", json);
	if (values.report) {
		const reading = fileWarnings.map((message) => ({ code: "session-file", message }));
		console.error("%s", JSON.stringify({ ...report, warnings: [...reading, ...report.warnings] }));
	} else {
		for (const warning of [...fileWarnings, ...report.warnings.map(({ message }) => message)]) complain(warning);
		if (!report.fits) complain("what can never be set aside is itself over a limit");
	}
	return report.fits ? EXIT.ok : EXIT.overLimit;
}

export async function recallCommand(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: { format: text, id: text, query: text, lines: text, page: text, "max-tokens": text },
	});
	const { id, query, lines } = values;
	if (id === undefined && query === undefined) throw new UsageError("expected --id or --query");
	if (id === undefined && lines !== undefined) throw new UsageError("--lines needs --id");
	const maxTokens = wholeNumber("max-tokens", values["max-tokens"]);
	const page = wholeNumber("page", values.page);
	const options = plainOptions({ format: historyOptions(values).format, maxTokens });
	const { result, fileWarnings } = await withFile(positionals, (wasm, bytes) =>
		wasm.recallFromFile(bytes, { id, query, lines, page }, options),
	);
	for (const warning of fileWarnings) complain(warning);
	console.log("%s", JSON.stringify(result));
	return EXIT.ok;
}

/** Runs `work` on the bytes of the one file among the arguments. A fault in reading it is given the file's name. */
async function withFile<T>([path, ...others]: string[], work: (wasm: Bindings, bytes: Uint8Array) => T): Promise<T> {
	if (path === undefined || others.length > 0) throw new UsageError("expected one FILE, or - for standard input");
	try {
		const bytes = Buffer.concat(await wholeUtf8Of(read(path)));
		return run((wasm) => work(wasm, bytes));
	} catch (cause) {
		if (cause instanceof SecateurError && !["unreadable-session", "too-large"].includes(cause.code)) throw cause;
		throw new Error(`${path === "-" ? "standard input" : path}: ${reasonOf(cause)}`, { cause });
	}
}
