// `secateur prune` and `secateur recall`: the core through a pipe.

import { parseArgs } from "node:util";
import { plainOptions } from "../core/bridge/options.ts";
import { type Bindings, run } from "../core/engine.ts";
import { type Format, SecateurError } from "../core/index.ts";
import { wholeUtf8Of } from "../report/bytes.ts";
import { read } from "./files.ts";
import { OPTION_FLAGS, optionsOf, SWITCH, TEXT, wholeNumber } from "./flags.ts";
import { complain, EXIT, reasonOf, UsageError } from "./terminal.ts";

export async function pruneCommand(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: { ...OPTION_FLAGS, recall: SWITCH, "recall-name": TEXT, mark: SWITCH, report: SWITCH },
	});
	const given = optionsOf(values);
	const recall = values["recall-name"] ?? values.recall ?? given.recall;
	const options = plainOptions({ ...given, recall });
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
		options: { format: TEXT, id: TEXT, query: TEXT, lines: TEXT, page: TEXT, "max-tokens": TEXT },
	});
	const { id, query, lines } = values;
	if (id === undefined && query === undefined) throw new UsageError("expected --id or --query");
	if (id === undefined && lines !== undefined) throw new UsageError("--lines needs --id");
	const maxTokens = wholeNumber("max-tokens", values["max-tokens"]);
	const page = wholeNumber("page", values.page);
	const options = plainOptions({ format: values.format as Format, maxTokens });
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
